"""Recall when the context disagrees (§7)."""
