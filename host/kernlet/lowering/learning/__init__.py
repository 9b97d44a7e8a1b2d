"""The backward pass, and the rest of a training step."""
