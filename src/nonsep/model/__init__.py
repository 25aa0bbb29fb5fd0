"""The statistical model. Arrays in, arrays out."""
