"""Which of the papers' findings a run supports.

`declare` has the types that state a claim, and `evidence` what a claim reads. `rule` answers for one
contrast, and `verdicts` for a model's findings. `reasons` words a verdict, and `rows` tabulates it.
The claims themselves lie with their experiments.
"""
