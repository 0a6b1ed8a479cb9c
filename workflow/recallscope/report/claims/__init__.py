"""Which of the papers' findings a run supports."""
