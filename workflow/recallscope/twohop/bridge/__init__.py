"""Does the answer run through the bridge? A causal test, which needs no localization."""
