"""How well the assistant's labels agree with a person's (the second paper's Table 3)."""
