"""Each fact's knowledge neurons, and the control sets (§2.2)."""
