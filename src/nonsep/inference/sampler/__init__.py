"""The native sampler: Hamiltonian moves across the posterior's ridge, and cheap ones along it."""
