"""Roll calls: their containers, the registry, the readers and screening."""
