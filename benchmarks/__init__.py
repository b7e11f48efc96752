"""Benchmarks of faithsum against reference implementations. Run `python -m benchmarks --help`."""
