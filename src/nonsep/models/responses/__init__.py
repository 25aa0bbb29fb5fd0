"""Sampling with abstentions in the middle, informative absences, or repeated roll calls."""
