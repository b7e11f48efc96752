"""Conversion of corpus examples and their annotations to training and probe examples."""
