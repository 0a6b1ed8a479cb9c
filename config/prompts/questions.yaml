# What the assistant is asked when it writes questions. Model-written.
# It never sees a bridge or an answer, so it cannot hint at one from the prompt.
single_hop: |-
  Write {count} different short questions that all ask for the same thing: the "{relation}" of {subject}.
  {description}Each question must contain "{subject}" exactly as written, end with a question mark, and have
  just that one thing as its answer. Do not answer the questions, and give no hint of the answer.

  For the "composer" of Carmen, a good reply with three questions is:
  {{"questions": ["Who composed Carmen?", "Who is the composer of Carmen?", "By whom was Carmen composed?"]}}

  Now write {count} questions for the "{relation}" of {subject}.
two_hop: |-
  Write one short question that takes two steps to answer.
  Step 1 finds the "{relation1}" of {subject}. {description1}
  Step 2 finds the "{relation2}" of what step 1 found. {description2}
  The question must contain "{subject}" exactly as written, and end with a question mark. It must describe
  what step 1 finds without naming it. Do not answer the question, and give no hint of the answer.

  For Carmen, with step 1 "composer" and step 2 "burial place", a good reply is:
  {{"question": "Where is the composer of Carmen buried?"}}

  Now write the question for {subject}, with step 1 "{relation1}" and step 2 "{relation2}".
description: 'Here "{relation}" means: {description}. '
# Added when the question is a template for many subjects.
placeholder: "{subject} stands for any name: copy it as it is, and use it once in a question."
too_few: "Only {valid} of the questions can be used, and {count} are needed. {faults}"
fault: 'The question "{question}" is wrong: {reason}.'
