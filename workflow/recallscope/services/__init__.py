"""All that leaves the machine: SPARQL, page views, the assistant LLM, downloads."""
