"""Gives every buffer of a program its place in the arena."""
