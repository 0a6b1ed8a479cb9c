"""Enhancing and suppressing those neurons (§5)."""
