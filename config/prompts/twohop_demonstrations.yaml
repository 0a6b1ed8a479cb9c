# Worked examples, model-written from well-known facts. The first `twohop.prompts.shots` are used.
# A chain that has one of their `entities` as subject, bridge or answer is left out of the cohort.
# `cloze` is the question as a sentence to complete, for base models. Without it they see the `thoughts`.
- question: What is the capital of the country where Machu Picchu is?
  cloze: The capital of the country where Machu Picchu is located is
  thoughts: [Machu Picchu is in Peru., The capital of Peru is Lima.]
  answer: Lima
  entities: [Machu Picchu, Peru, Lima]
- question: In which city did the author of Peer Gynt die?
  cloze: The author of Peer Gynt died in the city of
  thoughts: [The author of Peer Gynt is Henrik Ibsen., Henrik Ibsen died in Oslo.]
  answer: Oslo
  entities: [Peer Gynt, Henrik Ibsen, Oslo]
- question: What is the official language of the country that the Rubik's Cube comes from?
  cloze: The official language of the country that the Rubik's Cube comes from is
  thoughts: [The Rubik's Cube comes from Hungary., The official language of Hungary is Hungarian.]
  answer: Hungarian
  entities: [Rubik's Cube, Hungary, Hungarian]
- question: Who founded the company that makes the Tamagotchi?
  cloze: The company that makes the Tamagotchi was founded by
  thoughts: [The Tamagotchi is made by Bandai., Bandai was founded by Naoharu Yamashina.]
  answer: Naoharu Yamashina
  entities: [Tamagotchi, Bandai, Naoharu Yamashina]
- question: Of which country was the composer of Finlandia a citizen?
  cloze: The composer of Finlandia was a citizen of
  thoughts: [The composer of Finlandia is Jean Sibelius., Jean Sibelius was a citizen of Finland.]
  answer: Finland
  entities: [Finlandia, Jean Sibelius, Finland]
- question: Who was the spouse of the author of Frankenstein?
  cloze: The author of Frankenstein was married to
  thoughts: [The author of Frankenstein is Mary Shelley., Mary Shelley was married to Percy Shelley.]
  answer: Percy Shelley
  entities: [Frankenstein, Mary Shelley, Percy Shelley]
