"""What takes rows through a learner, on any backend."""
