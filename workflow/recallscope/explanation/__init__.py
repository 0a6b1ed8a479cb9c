"""One chain, explained with no workflow: the only part that joins a study to the report."""
