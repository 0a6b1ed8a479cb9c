"""Right answers in which a hop was not recalled (§6)."""
