"""What a vote's probability is, and its sums over many votes."""
