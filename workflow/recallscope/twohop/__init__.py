"""Study 1: knowledge neurons in two-hop questions (Wang, Chen et al. 2024)."""
