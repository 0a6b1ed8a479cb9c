"""Chains and their questions, from a graph or a user's file."""
