"""Models that take the tuned loops through odd shapes, extreme values and every alignment."""
