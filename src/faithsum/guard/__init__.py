"""Guarded decoding: summaries are checked against their document, and their flagged sentences are replaced."""
