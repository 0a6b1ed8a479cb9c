"""Deciding whether a reply gives the right answer. docs/grading.md states the rule."""
