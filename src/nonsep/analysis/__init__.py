"""What is done with a run, and simulated legislatures to do it with."""
