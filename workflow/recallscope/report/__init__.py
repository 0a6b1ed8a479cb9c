"""Statistics, final tables, figures and the page. Reads tables only, and never imports torch."""
