"""The two-hop tests, run on small models whose mechanism is known."""
