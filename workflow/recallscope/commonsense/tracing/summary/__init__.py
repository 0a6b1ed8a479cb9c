"""The commonsense study's final tables, from its measurements."""
