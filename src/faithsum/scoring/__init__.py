"""Summary metrics: ROUGE, SummaC, the entity probe and significance tests."""
