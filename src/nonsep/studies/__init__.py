"""Simulated legislatures, the paper's claims, and checks of the methods."""
