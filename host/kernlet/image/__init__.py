"""A compiled model, and the files that it is written as."""
