# The wording of a relation that has no templates, made from its label. Model-written.
noun:  # "chemical symbol"
  phrase: the {relation} of {subject}
  stem: The {relation} of {subject} is
  questions:
    - What is the {relation} of {subject}?
    - What is {subject}'s {relation}?
    - For {subject}, what is the {relation}?
    - The {relation} of {subject} is what?
    - What {relation} does {subject} have?
    - Can you name the {relation} of {subject}?
noun_of_person:  # "spouse"
  phrase: the {relation} of {subject}
  stem: The {relation} of {subject} is
  questions:
    - Who is the {relation} of {subject}?
    - Who is {subject}'s {relation}?
    - What is the name of the {relation} of {subject}?
    - Which person is the {relation} of {subject}?
    - Who is known as the {relation} of {subject}?
    - Can you name the {relation} of {subject}?
passive:  # "produced by"
  phrase: the one that {subject} {be} {relation}
  stem: "{subject} {be} {relation}"
  questions:
    - "{What} {be} {subject} {relation}?"
    - "{subject} {be} {relation} {whom}?"
    - "{preposition} {whom} {be} {subject} {start}?"
    - "{What} exactly {be} {subject} {relation}?"
    - "{What} is it that {subject} {be} {relation}?"
    - Can you tell me {what} {subject} {be} {relation}?
active:  # "shares border with"
  phrase: the one that {subject} {relation}
  stem: "{subject} {relation}"
  questions:
    - "{What} {do} {subject} {base}?"
    - "{subject} {relation} {whom}?"
    - "{What} exactly {do} {subject} {base}?"
    - "{What} is it that {subject} {relation}?"
    - Can you tell me {what} {subject} {relation}?
    - Can you name {what} {subject} {relation}?

thing: {What: What, what: what, whom: what}
person: {What: Who, what: who, whom: whom}

# Labels that begin with one of these say what the subject does.
verbs: [belongs, borders, causes, contains, depicts, eats, flows, follows, has, lives, makes, orbits, owns, plays,
        produces, replaces, shares, speaks, studies, teaches, treats, uses, works]
past_verbs: {composed: compose, created: create, died: die, directed: direct, discovered: discover, founded: found,
             invented: invent, painted: paint, won: win, wrote: write}
# "a member of", but "part of".
one_of_many: [citizen, example, instance, kind, member, student, subclass, subsidiary, type]
# Nouns and whole labels whose object is a person.
people: [actor, actress, advisor, architect, artist, aunt, brother, captain, ceo, CEO, chairman, chancellor, child,
         cinematographer, coach, commander, composer, conductor, daughter, designer, director, discoverer, editor,
         emperor, father, founder, governor, grandfather, grandmother, head, husband, illustrator, inventor, king,
         leader, librettist, lyricist, manager, mayor, member, mentor, minister, monarch, mother, narrator, painter,
         parent, partner, poet, president, protagonist, queen, relative, ruler, screenwriter, sculptor, sibling,
         singer, sister, son, spouse, student, teacher, translator, uncle, wife, writer]
to_people: [composed by, designed by, directed by, discovered by, influenced by, invented by, killed by, married to,
            painted by, played by, sung by, taught by, written by, a student of]
