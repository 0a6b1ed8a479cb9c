# Read on every run, and it wins over --profile key by key: keep resources out of it.
cores: all
keep-going: true  # so that one failure leaves the rest, and a report of it
