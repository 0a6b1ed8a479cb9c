# What the report says of each study, before its experiments.
twohop:
  title: Joining two facts
  paper: Wang, Chen et al. 2024, arXiv 2408.03247
  text: >-
    "What is the capital of the country where Osaka is?" takes two steps, or hops: from Osaka to
    Japan, and from Japan to Tokyo. This study keeps only questions whose two facts the model knows. It first
    tests whether the answer runs through the bridge. It then follows the paper: it finds the neurons that carry
    each fact, and asks whether the model uses them when it must join the two.
  terms:
    chain: Two facts that lead from a subject (Osaka) over a bridge (Japan) to an answer (Tokyo).
    cohort: The chains that are studied. The model knows both facts of each.
    donor: Another chain with the same two relations, and another bridge and answer.
    knowledge neurons: The neurons of the model's feed-forward layers (MLPs) that most raise the probability of a fact's answer.
    KN score: How active a fact's knowledge neurons are. It stands for how strongly the fact is recalled.
    Δ: The change in a KN score from the question about that fact alone to the two-hop question, in percent.
    points, nats: Points are the difference between two percentages. Nats are the unit of log-probabilities and log-odds.
    CoT: Chain of thought. The model reasons aloud before it answers, because it is told to (zero-shot) or shown examples (few-shot).
    enhance, suppress: To multiply some neurons' activity by a factor above 1, or by 0.
    ER, SR: The share of wrong answers that enhancing puts right, and of right answers that suppressing breaks.
    strict score: The KN score from the subject to the end of the question. It is the same whatever the model replies.
    "null": The same question about another subject. A score that is as high there shows no recall.
    collapsed: A reply that has fallen into a loop or into punctuation. It is counted apart from wrong answers.
    shortcut: A right answer for which the model did not recall both facts.
    τ: The bar for recall. A fact counts as recalled if its KN score reaches this share of its score when it is asked alone.
    placebo: The same test where there is nothing to find. If it finds something, the test gives no verdict.
    control: The same measurement on something that should show less, such as random neurons, or matched ones that are as active.
    independent groups: Chains that share a bridge tend to agree, so together they count as one.
commonsense:
  title: Commonsense reasoning
  paper: Deciphering and Enhancing Commonsense Reasoning in LLMs from the Perspective of Intrinsic Factual Knowledge Retrieval
  text: >-
    Asked "Can a penguin fly to a treetop?", a model might write "A penguin is flightless. So the answer is
    no." This study follows such reasoning inside the network, from the concept (penguin) over the attribute
    that it recalls (flightless) to the response (no). It then trains only the parts that did the recalling.
  terms:
    item: One question of a benchmark. It is traced when its reasoning can be followed inside the model.
    anchors: The concept, the attribute and the response. General attributes are others that the concept has.
    head, MLP: The parts of a layer. An attention head fetches from earlier tokens; an MLP transforms one token's state.
    path patching: Giving one part the output that it has on a slightly edited text, to see how much the prediction depends on it.
    logit lens: Reading a layer as if it were the last, to see which words it favours.
    nats: The unit of log-probabilities. One nat more is 2.7 times as likely.
    sparse autoencoder: A second network that splits a layer's output into a few active parts, called latents or features.
    SSFT: Selective supervised fine-tuning. Only the heads and MLPs that matter most for recall are trained.
