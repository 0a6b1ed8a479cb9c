"""What spans all experiments: the claims table, the exports and the page's content."""
