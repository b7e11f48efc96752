"""Devices, memory, processes, Ray clusters and logging."""
