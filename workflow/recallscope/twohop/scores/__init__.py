"""How active those neurons are during a two-hop question (§4)."""
