"""Parquet artifacts, atomic writes, caches, digests and resumable work directories."""
