"""Tools for contributors that test the hardware: proofs, mutation and a soak. Not in the wheel."""
