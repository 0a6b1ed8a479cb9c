# The order of the report. Each figure lists the final tables that hold its numbers.
twohop:
  title: Joining two facts
  paper: Wang, Chen et al. 2024, arXiv 2408.03247
  text: >-
    "What is the capital of the country where Mount Fuji is?" takes two steps, or hops: from Mount Fuji to
    Japan, and from Japan to Tokyo. This study keeps only questions whose two facts the model knows, finds the
    neurons that carry each fact, and asks whether the model uses them when it must join the two.
  terms:
    chain: Two facts that lead from a subject (Mount Fuji) over a bridge (Japan) to an answer (Tokyo).
    cohort: The chains that are studied. The model knows both facts of each.
    knowledge neurons: The neurons of the model's feed-forward layers (MLPs) that most raise the probability of a fact's answer.
    KN score: How active a fact's knowledge neurons are. It stands for how strongly the fact is recalled.
    CoT: Chain of thought. The model reasons aloud before it answers, because it is told to (zero-shot) or shown examples (few-shot).
    enhance, suppress: To multiply some neurons' activity by a factor above 1, or by 0.
    ER, SR: The share of wrong answers that enhancing puts right, and of right answers that suppressing breaks.
    strict score: The KN score from the subject to the end of the question. It is the same whatever the model replies.
    "null": The same question about another subject. A score that is as high there shows no recall.
    collapsed: A reply that has fallen into a loop or into punctuation. It is counted apart from wrong answers.
    shortcut: A right answer for which the model did not recall both facts.
    control: The same measurement on something that should show less, such as random neurons, or matched ones that are as active.
    independent groups: Chains that share a bridge tend to agree, so together they count as one.
  sections:
    chains:
      title: The questions
      text: Where the chains come from, and how well the model answers them.
      figures:
        dataset: [dataset, attrition]
        accuracy: [accuracy]
        errors: [errors]
        by_relation: [breakdown]
        by_bridge_and_popularity: [breakdown]
    recall:
      title: Is each fact recalled?
      text: Each fact's neurons are watched during the two-hop question, and compared with a question about that fact alone.
      sheets: [twohop_table1]
      figures:
        neuron_layers: [neuron_layers, localization, neuron_shares]
        kn_scores: [kn_scores]
        score_sensitivity: [score_sensitivity]
        activity_case: []
        activity_mean: []
    edits:
      title: Does recall cause the answer?
      text: If it does, turning the neurons up should repair wrong answers and turning them off should break right ones.
      sheets: [twohop_table2, twohop_table3]
      figures:
        interventions: [interventions, interventions_unguessable]
        controls: [interventions, control_gaps]
        doses: [interventions]
        fact_checks: [fact_checks]
    shortcuts:
      title: Right without recalling
      text: A model can reach the right answer without both facts, by guessing or by association.
      sheets: [twohop_table5]
      figures:
        shortcuts: [shortcuts]
        recall_nulls: [recall_nulls]
        shortcut_sensitivity: [shortcut_sensitivity]
    conflicts:
      title: When the context disagrees
      text: A sentence before the question contradicts one of the facts, or has nothing to do with them.
      figures:
        conflict_hop1: [conflicts, conflict_answers]
        conflict_hop2: [conflicts, conflict_answers]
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
    sparse autoencoder: A second network that splits a layer's output into a few active parts, called latents or features.
    SSFT: Selective supervised fine-tuning. Only the heads and MLPs that matter most for recall are trained.
  sections:
    stages:
      title: The stages of recall
      text: The paper's account in one figure, and the items that it rests on.
      figures:
        stages: [stages, stage_placebos]
        trace_attrition: [trace_attrition, commonsense_answers]
        failures: [failures]
    lens:
      title: What each layer holds
      text: Five places in the text, from the concept to the response.
      figures:
        lens_concept: [lens]
        lens_question_end: [lens]
        lens_attribute: [lens]
        lens_connective: [lens]
        lens_response: [lens]
    heads:
      title: Which heads do the work
      text: The key heads are those whose patching harms the prediction most.
      figures:
        heads: [heads, head_stability]
        knockout: [knockout]
        head_attention: [head_attention]
        head_attention_example: []
        head_projections: [head_projections]
        backtrace: [backtrace]
        backtrace_example: []
    features:
      title: Features
      text: What a sparse autoencoder finds in the MLP outputs. Its latents mean little unless it reconstructs them well.
      figures:
        feature_quality: [feature_quality]
        top_features: [top_features]
        feature_cases: [top_features]
        feature_relevance: [feature_relevance]
        feature_precision: [feature_precision]
        tuned_feature_precision: [tuned_feature_precision]
    tuning:
      title: Training only those parts
      text: If they are where recall happens, training them should help more than training as many others.
      sheets: [ssft]
      figures:
        ssft_accuracy: [ssft, ssft_differences]
        ssft_losses: [ssft_losses, ssft_costs]
        ssft_lens: [ssft_lens, ssft_lens_items]
    agreement:
      title: Can the assistant be trusted?
      text: Another language model made some of this study's labels. You labelled a sample of the same cases.
      sheets: [agreement]
      figures: {}
