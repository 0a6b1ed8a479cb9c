"""Typed settings: the one source of defaults, checks and the settings reference."""
