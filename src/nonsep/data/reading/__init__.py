"""Users' own files. Each format becomes a grid of cells, and one set of rules reads the grid."""

from nonsep.data.reading.api import read

__all__ = ["read"]
