"""One reader per format. Each gives grids, and knows nothing of what their columns mean."""
