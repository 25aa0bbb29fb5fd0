"""Sessions and their ballots, poles and careers, and choosing among roll calls."""
