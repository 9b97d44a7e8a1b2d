"""Reductions and transposes on NumPy arrays, computed by the C kernels, and their gradients."""
