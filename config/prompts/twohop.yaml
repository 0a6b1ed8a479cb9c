# How two-hop and single-hop questions are put to the model under study.
# Your own file (the setting twohop.prompts.wording) may replace any part. In another language it replaces all.
language: English
labels:
  question: "Question:"
  context: "Context:"
  thoughts: "Thoughts:"
  answer: "Answer:"

# `start` begins the model's reply; `cue` comes between its reasoning and the answer that is graded.
no_cot:
  instruction: Reply to each question with the name that it asks for, and nothing else.
  start: "Answer:"
zero_shot:
  instruction: Work through the question one step at a time, in short sentences, before you answer it.
  start: "Let us go step by step.\n1."
  cue: "\nSo the answer, in a word or two, is:"
few_shot:
  instruction: For each question, write down the facts that lead to the answer, then give the answer alone.
  start: "Thoughts:\n1."
  cue: "\nAnswer:"
# A reasoning model begins as its template has it. The cue follows the end of its thinking.
thinking:
  instruction: Answer the question with the name that it asks for, and nothing else.
  cue: "Answer:"

# For a base model, which completes sentences. `frames` add paraphrases to a relation that has too few
# `clozes`. `question` turns a sentence into a question, for the promptings that reason.
cloze:
  frames:
    - "{phrase} is"
    - The name of {phrase} is
    - "{phrase} is called"
    - "{phrase} is known as"
    - It is well known that {phrase} is
  question: "{cloze} what?"

# Sentences that name an entity and say nothing of it. The one closest in length to a conflict is used.
neutral:
  openings: ["Consider {name}", "People mention {name}", "Somebody once talked about {name}"]
  endings:
    - ""
    - " now and then"
    - " at one time or another"
    - " at one time or another in passing talk"
    - " at one time or another in passing talk with a friend"
    - " at one time or another in passing talk with a friend on a slow day"

# Beginnings of sentences that any name can end. The bridge study reads a name's direction there.
before_names: [Yesterday we talked about, Here is a short note on, She wrote down the name]

# Subjects that stand for nothing, for the null of the KN score.
invented: [Brelvon, Quindrath, Zolmera, Tavrusk, Ombrelith, Fenzaro, Drosquel, Marnuvia]

# A placebo for localization: the answer stands in the question, so no knowledge is needed.
password:
  questions:
    - The password is {password}. What is the password?
    - Today's password is {password}. Which word is today's password?
    - Our secret word is {password}. What is our secret word?
    - The guard wants to hear the word {password}. Which word does the guard want to hear?
  clozes:
    - The password is {password}. Once again, the password is
    - Today's password is {password}. To get in today, say the word
    - Our secret word is {password}. Remember that our secret word is
    - The guard wants to hear the word {password}. So tell the guard the word
  words: [
    lantern, pepper, marble, button, ladder, velvet, hammer, candle, basket, pencil,
    mirror, rabbit, copper, saddle, pillow, garlic, helmet, ribbon, carpet, bucket,
    turtle, needle, blanket, cherry, anchor, walnut, feather, kettle, barrel, tunnel,
    onion, wagon, spider, lemon, pocket, shovel, curtain, whistle, monkey, biscuit,
  ]
