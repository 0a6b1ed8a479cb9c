"""Following a rationale through the model: the lens, key heads and the five stages."""
