"""Other tools' results, R's among them, and comparing a run with them."""
