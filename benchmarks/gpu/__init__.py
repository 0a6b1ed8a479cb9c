"""`make gpu-check`: every method against its plain reference on a GPU, then times at 7B."""
