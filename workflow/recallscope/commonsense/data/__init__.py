"""Items, from a benchmark's release, the hub or a user's files."""
