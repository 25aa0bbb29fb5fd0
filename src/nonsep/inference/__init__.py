"""From votes and priors to draws or to a mode. Arrays in, arrays out."""
