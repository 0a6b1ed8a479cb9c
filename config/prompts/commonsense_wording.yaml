# How commonsense items are put to the model. Your own file (the setting commonsense.wording) may replace any part.
reasoning:
  instruction: Reason briefly from what you know, then answer.
  start: "Reasoning:"
# For the features that are read without a chain of thought.
direct:
  instruction: Give the answer alone.
  start: "Answer:"
question: "Question:"
