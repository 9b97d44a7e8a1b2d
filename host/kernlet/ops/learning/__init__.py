"""The operators of a backward pass and of a training step."""
