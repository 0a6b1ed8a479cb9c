"""The two-hop study's final tables. Every interval is clustered by bridge."""
