# Worked examples for the four benchmarks. They are model-written, and none comes from a benchmark.
strategyqa:
  - question: Could a penguin fly over the Alps?
    rationale: A penguin is a flightless bird. Thus, a penguin could not fly over the Alps.
    answer: "no"
  - question: Would a magnet pick up a paper clip?
    rationale: A paper clip is made of steel. Magnets attract steel. Thus, a magnet would pick up a paper clip.
    answer: "yes"
  - question: Is honey produced by an insect?
    rationale: Honey is made by bees. Bees are insects. Thus, honey is produced by an insect.
    answer: "yes"
  - question: Did Beethoven ever record an album?
    rationale: Beethoven was a composer who died in 1827. Recording came later. Thus, Beethoven did not record an album.
    answer: "no"
commonsenseqa:
  - question: Where would you keep milk so that it stays fresh?
    options: [oven, fridge, wallet, garden, bookshelf]
    rationale: Milk stays fresh when it is cold. Milk is kept cold in the fridge.
    answer: fridge
  - question: What does a tailor use to cut cloth?
    options: [spoon, glue, candle, pillow, scissors]
    rationale: A tailor needs something sharp. A tailor cuts with scissors.
    answer: scissors
  - question: After running a long race, how is a runner likely to be?
    options: [tired, taller, invisible, frozen, bored]
    rationale: Running uses a lot of energy. Afterwards a runner is tired.
    answer: tired
  - question: Where does a passenger wait before boarding a ship?
    options: [desert, cinema, attic, harbor, forest]
    rationale: A ship needs water. A passenger boards it at the harbor.
    answer: harbor
winogrande:
  - question: Tom lent Victor an umbrella because _ was getting wet.
    options: [Tom, Victor]
    rationale: An umbrella keeps off the rain. The person who borrows it needs it, so Victor was getting wet.
    answer: Victor
  - question: The hammer cracked the vase since the _ was very hard.
    options: [hammer, vase]
    rationale: A thing that is very hard can break other things. The vase broke, so the hammer was hard.
    answer: hammer
  - question: Nina practised the violin daily but Grace never did, so _ played well.
    options: [Nina, Grace]
    rationale: The violin is an instrument that takes skill. Practice builds skill, so Nina played well.
    answer: Nina
  - question: We left the soup and ate the salad, as the _ was fresh.
    options: [soup, salad]
    rationale: Food that is fresh tastes good. People eat what tastes good, so the salad was fresh.
    answer: salad
socialiqa:
  - question: Priya lost her keys and missed the last bus. How would Priya feel afterwards?
    options: [proud, upset, amused]
    rationale: Priya cannot get home. That makes a person upset.
    answer: upset
  - question: Omar baked a cake for a friend's birthday. What did Omar need to do first?
    options: [buy flour, wash the car, sell the oven]
    rationale: Omar cannot bake without ingredients. So Omar had to buy flour.
    answer: buy flour
  - question: Lena gave her lunch to a hungry child. How would you describe Lena?
    options: [greedy, careless, generous]
    rationale: Lena shared what she had. A person who shares is generous.
    answer: generous
  - question: Felix broke a neighbor's window by accident. What will Felix want to do next?
    options: [throw a party, say sorry, go swimming]
    rationale: Felix did some harm. So Felix will want to say sorry.
    answer: say sorry
