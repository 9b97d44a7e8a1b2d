"""Audio front ends: graphs that turn sound into features, and their joining with a model."""
