"""The ways into a graph: model files, and Python that is traced."""
