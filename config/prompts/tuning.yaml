rationale: |-
  Here is a commonsense question and its right answer.

  Question: {question}
  Right answer: {answer}

  Write the reasoning that leads there, in two or three short sentences. First state what is commonly known
  about the thing or person in question, then apply it. Do not announce the answer, and do not say that you
  were told it.
