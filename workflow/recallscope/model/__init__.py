"""Language models: the only place that knows how a family is built."""
