"""`recallscope doctor`: what would stop a run, found before anything is queued."""
