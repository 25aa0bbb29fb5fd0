"""Ideal points from roll calls, with preferences that need not be separable."""
