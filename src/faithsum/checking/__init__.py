"""Detection of entity errors in summaries."""
