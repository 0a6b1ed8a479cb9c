"""Tracing commonsense reasoning."""

TRACE_OUTPUTS = []
