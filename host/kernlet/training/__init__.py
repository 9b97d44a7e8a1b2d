"""Turns a model into a graph that both infers and learns, and puts what it has learned back into the model."""
