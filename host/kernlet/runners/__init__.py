"""The three ways to run a model, behind one interface."""
