"""Samples for a model: made up, or read from users' files."""
