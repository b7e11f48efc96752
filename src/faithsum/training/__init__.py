"""The training loop, batching and checkpointing that all model families use."""
