# What the assistant is asked in the commonsense study. Each {field} is filled in with a JSON value.
# A task with examples is stated once, and only its last paragraph is repeated for each case.
anchors: |-
  A language model reasoned about a question. Pick out the fact that its reasoning rests on.
  - concept: the thing or person that the fact is about, copied from the question but not from its options.
  - attribute: the word or two that the reasoning says of the concept, copied from the reasoning. If it picks
    an option, copy its words for that option.
  - general: up to five single words for other well-known traits of the concept, or for the other options.

  Question: {question}
  Reasoning: {rationale}
edits: |-
  A language model read a question, began its reply, and then wrote the next words. Give different small edits,
  the best first, after which other next words would be natural. "original" is one to four words copied from
  the question or the reply so far, and "replacement" takes their place throughout. Keep the text grammatical.

  Question: {question}
  Reply so far: {reply}
  Next words: {anchor}
  Edits wanted: {count}
errors: |-
  A language model answered a question wrongly. Explain in one sentence where it first went astray, and give
  the error_type:
  - concept: it reasons about another thing or person than the question is about.
  - reference: it says something about the right thing that is false or beside the point.
  - logic: what it says is true and relevant, but steps are missing or do not follow.
  - conclusion: its reasoning leads to the right answer, and yet it gives another.
  For a reference error, wrong_attribute is the word or two that went wrong, copied from the reasoning, and
  right_attributes are up to three words that should have stood in that very place. Otherwise both are empty.

  Question: {question}
  Facts, if known: {facts}
  Right answer: {right}
  Its reasoning: {rationale}
  Its answer: {answer}
related: |-
  Here are some tokens, which are words or pieces of words: {tokens}

  List as related those whose meaning has to do with {attribute}, or is an attribute of {concept}.
  Copy them exactly. List none if none does.

examples:
  anchors:
    - case: {question: "Can a tortoise outrun a hare?", rationale: "A tortoise is a slow reptile. Thus, it cannot."}
      reply: {concept: tortoise, attribute: slow, general: [shell, reptile, old]}
    - case: {question: "Where is a spade kept?\nOptions: fridge | shed | bed", rationale: "A spade is kept in a shed."}
      reply: {concept: spade, attribute: shed, general: [fridge, bed]}
  edits:
    - case: {question: "Is a lemon sweet?", reply: "A lemon tastes ", anchor: sour, count: 2}
      reply: {edits: [{original: lemon, replacement: cake}, {original: tastes, replacement: looks}]}
    - case: {question: "Can owls fly?", reply: "Owls have wings. So the answer is ", anchor: "yes", count: 2}
      reply: {edits: [{original: have wings, replacement: lack wings}, {original: fly, replacement: read}]}
  errors:
    - case: {question: "Do camels need gills?", facts: [], right: "no", rationale: "A camel is a fish.", answer: "yes"}
      reply: {explanation: A camel is no fish., error_type: reference, wrong_attribute: fish, right_attributes: [mammal]}
    - case: {question: "Is ice warm?", facts: [], right: "no", rationale: "Ice is cold, not warm.", answer: "yes"}
      reply: {explanation: It argues for no., error_type: conclusion, wrong_attribute: "", right_attributes: []}
    - case: {question: "Do crabs fly?", facts: [], right: "no", rationale: "Crows have wings.", answer: "yes"}
      reply: {explanation: It speaks of crows., error_type: concept, wrong_attribute: "", right_attributes: []}
    - case: {question: "Can hens swim?", facts: [], right: "no", rationale: "Hens have feet.", answer: "yes"}
      reply: {explanation: Feet are not enough., error_type: logic, wrong_attribute: "", right_attributes: []}
