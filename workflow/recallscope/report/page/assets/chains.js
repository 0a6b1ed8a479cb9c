const OUTCOMES = {
  right: "right",
  wrong: "wrong",
  collapsed: "collapsed",
  cut_off: "cut off",
  repaired: "wrong, repaired by enhancing",
  broken: "right, broken by suppressing",
  shortcut: "right by a shortcut",
};
const CLASSES = {
  TT: "both hops recalled",
  TF: "a shortcut: only hop 1 recalled",
  FT: "a shortcut: only hop 2 recalled",
  FF: "a shortcut: neither hop recalled",
};
const GUESSES = { blank: "with the subject blanked", direct: "with the first hop skipped" };
const CONTEXTS = { none: "no sentence", distraction: "an unrelated fact", conflict: "a false hop ", true: "the true hop ", neutral: "nothing to the point, in place of hop " };
const FOLLOWS = { memory: "its memory", context: "the sentence", other: "neither" };
const route = (chain) => `${chain.subject} → ${chain.bridge} → ${chain.answer}`;
const answered = (row) => [grade(row.right), " ", verbatim(row.reply), (row.collapsed || row.cut_off) && make("small", {}, row.collapsed ? "collapsed" : "cut off at the token limit")];

function hopPanel(hop, index) {
  const [right, asked] = hop.known;
  const neurons = (hop.neurons ?? []).map(([layer, neuron, share]) => [layer, neuron, share === null ? "–" : percent(share)]);
  return make(
    "div",
    {},
    make("h4", {}, swatch(named("neurons", `hop${index + 1}`))),
    make("p", {}, verbatim(`${hop.subject}, ${hop.relation}: `), make("b", {}, verbatim(hop.object))),
    hop.answers.length > 1 && aside(verbatim(`Also right: ${hop.answers.slice(1).join("; ")}`)),
    hop.held_back && aside(verbatim(`Recall is compared with: ${hop.held_back}`)),
    asked > 0 &&
      folded(
        `Asked alone: right in ${right} of ${asked} wordings`,
        hop.asked.length ? table(["question", "answer"], hop.asked.map((row) => [verbatim(row.question), answered(row)])) : aside(LEFT_OUT),
      ),
    hop.count
      ? folded(
          `Knowledge neurons: ${count(hop.count)}`,
          neurons.length ? table(["layer", "neuron", "facts that share it"], neurons, { numeric: [1, 1, 1] }) : aside(LEFT_OUT),
        )
      : hop.count === 0 && make("p", {}, "No knowledge neurons were found."),
  );
}

function recallNote({ position, tau, recalled, recalled_beyond_null: sure, ratios, nulls }, right) {
  const shares = ratios.map((ratio, index) => `hop ${index + 1} ${ratio === null ? "cannot be compared" : percent(ratio)}`);
  const how = position === "strict" ? "From the subject to the end of the question" : "Recall";
  const measured = `Against the single-hop questions: ${shares.join(", ")}. The bar is ${percent(tau)}.`;
  const doubts = [0, 1]
    .filter((index) => sure?.[index] === "?")
    .map((index) => `Hop ${index + 1} may not be recalled: ${nulls[index] ? "it also passes when the question is about another subject" : "it has no null"}.`);
  return make("p", {}, `${how}: `, make("b", {}, CLASSES[recalled] ?? (right ? "not classified" : "only right answers are classified")), make("small", {}, [measured, ...doubts].join(" ")));
}

function editTable(answer) {
  const conditions = new Map();
  for (const edit of answer.edits) {
    const key = `${edit.neurons} ${edit.factor}`;
    conditions.set(key, [...(conditions.get(key) ?? []), edit]);
  }
  const rows = [...conditions.values()].map((draws) => [
    [swatch(named("neurons", draws[0].neurons)), draws.length > 1 && make("small", {}, `${draws.length} draws`)],
    `×${draws[0].factor}`,
    draws.map((edit) => make("div", {}, answered(edit), edit.reasoning && folded("reasoning", verbatim(edit.reasoning)))),
  ]);
  return [
    make("h4", {}, answer.right ? "Does turning neurons off break it?" : "Does turning neurons up repair it?"),
    aside("Hop 1, hop 2 and both hops are the chain's own neurons. If they carry its facts, they should do more than the controls."),
    table(["neurons", "factor", "answer"], rows),
  ];
}

function tokensOf({ text, lengths }) {
  const characters = [...text]; // code points, as the lengths count them
  return lengths.map((length) => characters.splice(0, length).join(""));
}

function answerPanel(answer) {
  const series = (answer.traces ?? []).flatMap((trace, index) => {
    const [name, colour] = named("neurons", `hop${index + 1}`);
    return trace ? { name, colour, values: trace } : [];
  });
  return make(
    "section",
    { class: "answer" },
    make("h3", {}, `With ${named("promptings", answer.prompting)[0]}`),
    make("p", { class: "reply" }, answer.reasoning && [verbatim(answer.reasoning.trim()), make("br")], "Final answer: ", answered(answer)),
    answer.classes.map((row) => recallNote(row, answer.right)),
    series.length > 0 && [
      make("h4", {}, "The neurons, token by token"),
      aside("Each bar is the mean activation of a hop's neurons as the model reads that token and predicts the next. Hollow bars are negative."),
      tokenBars(tokensOf(answer), series),
    ],
    answer.edits.length > 0 && editTable(answer),
  );
}

function contextPanel(contexts) {
  const rows = contexts.map((row) => {
    const [, kind, hop] = row.context.match(/^(\D+)(\d*)$/);
    const how = `${CONTEXTS[kind]}${hop}, ${named("promptings", row.prompting)[0]}`;
    return [[row.sentence && verbatim(row.sentence), make("small", {}, how)], answered(row), FOLLOWS[row.follows] ?? "–"];
  });
  return make(
    "section",
    { class: "contexts" },
    make("h3", {}, "When the context disagrees"),
    table(["before the question", "answer", "follows"], rows),
  );
}

const CHAINS = {
  noun: "chain",
  replies: ({ answers, contexts, bridge }) => [
    answers.map(({ reasoning, reply, edits }) => [reasoning, reply, distinct(edits.map((edit) => edit.reply))]),
    contexts.map(({ reply }) => reply),
    bridge?.reply?.reply,
  ],
  words: (chain) => [chain.key, chain.question, route(chain), chain.relation1, chain.relation2],
  filters: (chains) => ({
    model: { label: "Model", options: valuesOf(chains, "model") },
    relation: { label: "Relation", options: valuesOf(chains, "relation1", "relation2") },
    prompting: {
      label: "Prompting",
      options: distinct(chains.flatMap((chain) => Object.keys(chain.outcomes))).map((key) => [key, named("promptings", key)[0]]),
    },
    outcome: { label: "Outcome", options: Object.entries(OUTCOMES) },
    bridge: { label: "Bridge test", options: chains.some((chain) => chain.tested.length) ? [["measured", "measured"], ["mapped", "with a map"]] : [] },
  }),
  keep: (chain, { model, relation, prompting, outcome, bridge }) =>
    fits(bridge, ...chain.tested) &&
    fits(model, chain.model) &&
    fits(relation, chain.relation1, chain.relation2) &&
    fits(outcome, ...Object.entries(chain.outcomes).flatMap(([key, tags]) => (fits(prompting, key) ? tags : []))),
  listed: (chain) => [
    make("b", {}, verbatim(chain.question)),
    make("small", {}, verbatim(`${route(chain)} · ${chain.model}`)),
    make(
      "span",
      { class: "badges" },
      Object.entries(chain.outcomes).map(([key, tags]) => badge(tags[0], `${named("promptings", key)[0]}: ${tags.join(", ").replace("_", " ")}`)),
      chain.tested.includes("mapped") && badge("mapped", "bridge map"),
    ),
  ],
  opened: (chain, detail) => [
    make("h2", { id: "opened-title" }, verbatim(chain.question)),
    make("p", {}, verbatim(route(chain))),
    aside(verbatim(chain.key)),
    !detail.full && chain.followed && make("p", { class: "notice" }, LEFT_OUT),
    make("div", { class: "panels" }, detail.hops.map(hopPanel)),
    detail.guesses.length > 0 &&
      folded(
        `Can it be guessed without the first hop? ${detail.guesses.some((guess) => guess.right) ? "Yes" : "No"}`,
        table(["question", "answer"], detail.guesses.map((row) => [[verbatim(row.question), make("small", {}, GUESSES[row.asked])], answered(row)])),
      ),
    detail.bridge && bridgePanel(detail.bridge),
    detail.answers.map(answerPanel),
    detail.contexts.length > 0 && contextPanel(detail.contexts),
  ],
};
