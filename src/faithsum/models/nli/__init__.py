"""Natural language inference (NLI) models and their prediction cache."""
