"""The native sampler, for the model that joins sessions by a random walk."""
