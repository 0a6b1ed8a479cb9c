"""Training in several processes: their team, how they are started, and their checkpoints."""
