"""Everything that touches R. Arrays in, arrays out."""
