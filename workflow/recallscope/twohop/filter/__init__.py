"""Which chains a model knows well enough to be studied (§4.2)."""
