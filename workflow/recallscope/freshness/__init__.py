"""Keeping a results folder in step with its settings and inputs, by content and not by time."""
