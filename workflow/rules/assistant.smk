"""The assistant LLM."""
