"""The reference engine: NUTS on the program in `stan/`, through cmdstanpy."""
