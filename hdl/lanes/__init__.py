"""The lane core: each lane holds some units' weights and does their products."""
