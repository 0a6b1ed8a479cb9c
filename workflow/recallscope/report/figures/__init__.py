"""Figures, drawn from the final tables in one style."""
