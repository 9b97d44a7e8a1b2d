"""The user's own operators: their files, and the nodes that use them."""
