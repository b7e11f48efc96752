"""The implementations of `training.task.Task`: one module for each model family or loss."""
