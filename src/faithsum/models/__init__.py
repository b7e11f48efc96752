"""Loading and running of neural models."""
