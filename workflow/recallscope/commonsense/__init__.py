"""Study 2: tracing commonsense reasoning."""
