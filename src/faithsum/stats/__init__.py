"""Bootstrap intervals, significance tests, agreement and logistic regression."""
