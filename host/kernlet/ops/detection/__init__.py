"""The last layers of a detector, which choose among its boxes."""
