"""Checks of the samplers themselves, which the tests and the benchmarks share."""
