# The wording of a relation that has no templates, made from its label. Model-written.
noun:  # "spouse"
  phrase: the {relation} of {subject}
  stem: The {relation} of {subject} is
  questions:
    - Who or what is the {relation} of {subject}?
    - What is the {relation} of {subject}?
    - What is the name of the {relation} of {subject}?
    - What is the {relation} of {subject} called?
    - Can you name the {relation} of {subject}?
    - For {subject}, who or what is the {relation}?
predicate:  # "is named after", "shares border with"
  phrase: the one that {subject} {relation}
  stem: The one that {subject} {relation} is
  questions:
    - Who or what is it that {subject} {relation}?
    - What is it that {subject} {relation}?
    - What is the name of the one that {subject} {relation}?
    - Which is the one that {subject} {relation}?
    - Can you name the one that {subject} {relation}?
    - How is the one that {subject} {relation} known?
# A predicate that begins with one of these needs no "is".
verbs: [belongs, borders, composed, contains, depicts, died, directed, flows, follows, has, is, lives, orbits,
        owns, plays, replaces, shares, speaks, studies, uses, was, works, wrote]
