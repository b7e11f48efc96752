"""Teacher-forced forward passes of encoder-decoder models."""
