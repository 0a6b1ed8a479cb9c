"""What is stored: declared Parquet tables, and the work that long jobs save as they go."""
