"""A run's estimates, in the files that other programs read."""
