"""What `check` and `minimize` rest on: float against fixed point, and why they differ."""
