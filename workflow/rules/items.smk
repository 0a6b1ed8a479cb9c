"""Commonsense items."""
