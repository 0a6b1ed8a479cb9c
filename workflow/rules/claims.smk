"""The papers' findings, judged."""

CLAIM_OUTPUTS = []
