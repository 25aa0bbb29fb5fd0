"""Compiled arithmetic, small matrices, and the diagnostics of draws."""
