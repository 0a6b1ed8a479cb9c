"""The commonsense study's figures."""
