# The two-hop prompts in German. Model-written.
language: German
labels: {question: "Frage:", context: "Hintergrund:", thoughts: "Gedanken:", answer: "Antwort:"}
no_cot:
  instruction: Antworte auf jede Frage nur mit dem gesuchten Namen.
  start: "Antwort:"
zero_shot:
  instruction: Überlege Schritt für Schritt, bevor du antwortest.
  start: "Gehen wir der Reihe nach vor.\n1."
  cue: "\nDie Antwort lautet also:"
few_shot:
  instruction: Schreibe erst die nötigen Tatsachen auf und dann die Antwort.
  start: "Gedanken:\n1."
  cue: "\nAntwort:"
thinking:
  instruction: Antworte nur mit dem gesuchten Namen.
  cue: "Antwort:"
cloze:
  frames: ["{phrase} ist", "{phrase} heißt", "{phrase} nennt man"]
  question: "{cloze} was?"
neutral:
  openings: ["Man erwähnt {name}"]
  endings: ["", " hin und wieder"]
before_names: [Gestern sprachen wir über, Hier ist eine kurze Notiz zu]
invented: [Brelvon, Quindrath]
password:
  questions: ["Das Kennwort ist {password}. Wie lautet das Kennwort?"]
  clozes: ["Das Kennwort ist {password}. Noch einmal, das Kennwort ist"]
  words: [Laterne, Pfeffer]
