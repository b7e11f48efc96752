"""GPU throughput against reference implementations, offline, on random weights of the real shapes."""
