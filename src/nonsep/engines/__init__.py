"""The samplers. Each starts on a session and is extended on request."""
