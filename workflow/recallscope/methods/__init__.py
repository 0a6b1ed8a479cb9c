"""What works on any prompt."""
