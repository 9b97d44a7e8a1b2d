"""Two models side by side: their outputs, their costs and their layers."""
