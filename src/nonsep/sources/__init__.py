"""Published data sets: the registry, the cache, and a module for each publisher."""
