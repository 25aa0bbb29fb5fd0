"""Fitting a panel: chaining, the decision to stop, parallel work and the run folder."""
