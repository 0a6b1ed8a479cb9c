# Read on every run, and it wins over --profile key by key: keep resources out of it.
cores: all
