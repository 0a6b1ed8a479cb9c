# What the assistant is asked in the commonsense study. Each {field} is filled in with a JSON value.
anchors: |-
  A language model reasoned about a question. Pick out the fact that its reasoning rests on.

  Question: {question}
  Reasoning: {rationale}

  - concept: the thing or person that the fact is about. Copy it from the question, in as few words as name it.
  - attribute: the word or two with which the reasoning says something about the concept. Copy it from the
    reasoning. If the reasoning picks one of the question's options, copy its words for that option.
  - general: up to five single words for other things that are commonly known of the concept, or else for the
    options that were not picked. They need not be in the reasoning, and must differ from the attribute.

  For "Can a tortoise outrun a hare?" and "A tortoise is a slow reptile.", the concept is "tortoise", the
  attribute is "slow", and general could be "shell", "reptile" and "old".
edits: |-
  A language model read a question, began its reply, and then wrote the next words.

  Question: {question}
  Reply so far: {reply}
  Next words: {anchor}

  Give {count} different small edits, the most promising first, after which other next words would be natural.
  In each, "original" is a phrase of one to four words copied from the question or the reply so far, and
  "replacement" takes its place wherever it occurs. The text must stay grammatical.
errors: |-
  A language model answered a question wrongly. Say where it first went astray.

  Question: {question}
  Its reasoning: {rationale}
  Its answer: {answer}
  The right answer: {right}
  Facts that lead there, if known: {facts}

  error_type is one of:
  - concept: it reasons about another thing or person than the question is about.
  - reference: it says something about the right thing that is false or beside the point.
  - logic: what it says is true and relevant, but steps are missing or do not follow.
  - conclusion: its reasoning leads to the right answer, and yet it gives another.

  Give your reason in one sentence as explanation. For a reference error, copy the word or two that went wrong
  from the reasoning as wrong_attribute, and give up to three words that should have stood in that very place
  as right_attributes. For other errors leave both empty.
related: |-
  Here are some tokens, which are words or pieces of words: {tokens}

  List as related those whose meaning has to do with {attribute}, or is an attribute of {concept}.
  Copy them exactly. List none if none does.
