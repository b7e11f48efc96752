"""A load test of the pipeline at the size of the papers' test sets."""
