"""Turns a float graph into an integer one. quantizer.py lists the stages."""
