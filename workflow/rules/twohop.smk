"""The two-hop study."""

TWOHOP_OUTPUTS = []
