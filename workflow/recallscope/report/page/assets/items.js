const POSITIONS = {
  attribute: "about to write the attribute",
  response: "about to give the response",
  concept: "at the concept",
  before_concept: "at the token before the concept (a control)",
  question_end: "at the question's end",
  other_question_end: "at its end with another concept (a control)",
};
const STREAMS = { residual: "running total (residual stream)", mlp: "added by the MLP", attention: "added by attention" };
const BASELINES = { counterfactual: "edited text", mean: "its mean" };
const withMarks = (pieces) =>
  make("span", { class: "text" }, pieces.map(([text, role]) => (role ? make("mark", { title: role, "--colour": named("roles", role)[1] }, text) : text)));

function backTrace({ tokens, roles, edges, response, route }) {
  const sources = make("div");
  const buttons = tokens.map((token, index) => {
    const look = { title: named("roles", roles[index])[0], "--colour": named("roles", roles[index])[1] };
    const disabled = !edges.some((edge) => edge.target === index);
    return make("button", { type: "button", disabled, onclick: () => (choose(index), sources.scrollIntoView({ block: "nearest" })), ...look }, visible(token));
  });

  function choose(target) {
    const own = edges.filter((edge) => edge.target === target).sort((a, b) => a.score - b.score);
    buttons.forEach((button, index) => {
      button.setAttribute("aria-pressed", index === target);
      button.style.setProperty("--attention", Math.max(0, ...own.filter((edge) => edge.source === index).map((edge) => edge.attention)));
    });
    const rows = own.map((edge) => [
      [verbatim(visible(edge.source_token)), make("small", {}, named("roles", edge.source_role)[0])],
      `${edge.layer}.${edge.head}`,
      percent(edge.attention),
      [edge.score ?? "–", make("small", {}, BASELINES[edge.baseline])],
    ]);
    const header = [verbatim(`“${visible(tokens[target]).trim()}” drew on`), "layer.head", "attention", ["patching", make("small", {}, "baseline")]];
    refill(sources, rows.length ? table(header, rows, { numeric: [0, 1, 1, 1] }) : aside("No head attended strongly to any one token."));
  }

  choose(response);
  const byMean = edges.filter((edge) => edge.baseline === "mean").length;
  return [
    make("h3", {}, "From the response back to the concept"),
    route.length
      ? make("p", { class: "route" }, "The route with the most attention: ", make("b", {}, verbatim(route.map((index) => visible(tokens[index]).trim()).join(" ← "))))
      : make("p", { class: "route" }, "No route of strong attention leads back to the concept."),
    aside(
      "Choose a dark token. Yellow marks what the heads that matter most for it attended to. ",
      "Patching is the relative change in the token's logit when that head is swapped out: the lower, the more it matters.",
    ),
    byMean > 0 &&
      make(
        "p",
        { class: "notice baselines" },
        `${byMean} of these ${edges.length} edges use a mean baseline. Their token has no edited text, so the head was swapped for its mean output. `,
        "That shows that the head matters there, not that it carries the concept. The table names each edge's baseline.",
      ),
    withReadout(distinct(roles).map((role) => named("roles", role)), false, [make("div", { class: "tokens trace" }, buttons), sources]),
  ];
}

function lensCurves(curves) {
  const charts = make("div");
  const present = Object.entries(POSITIONS).filter(([key]) => curves.some((curve) => curve.position === key));
  const [label, select] = choice("Where the model is", present, show);

  function show() {
    const here = curves.filter((curve) => curve.position === select.value);
    const panels = Object.entries(STREAMS).flatMap(([stream, title]) => {
      const own = here.filter((curve) => curve.stream === stream);
      return own.length ? layerChart(title, own.map(({ values, tokens }) => ({ values, colour: named("tokens", tokens)[1] }))) : [];
    });
    refill(charts, legend(distinct(here.map((curve) => curve.tokens)).map((key) => named("tokens", key))), make("div", { class: "panels" }, panels));
  }

  show();
  return [
    make("h3", {}, "What each layer holds"),
    aside("The logit lens: the probability of these words if the model stopped at each layer. Each panel has its own scale."),
    make("div", { class: "filters" }, label),
    charts,
  ];
}

function editsTried(edits) {
  const rows = edits.map((edit) => [
    [verbatim(`${edit.question}\n${edit.reply}…`), make("small", {}, POSITIONS[edit.position])],
    verbatim(edit.changed ? `“${edit.predicted.trim()}” instead of “${edit.token.trim()}”` : `still “${edit.token.trim()}”, so not used`),
  ]);
  return folded("The edited texts that patching compares with", table(["edited text", "the model predicts"], rows));
}

const ITEMS = {
  noun: "item",
  replies: ({ reply }) => reply.map(([text]) => text).join(""),
  words: (item) => [item.key, item.question],
  filters: (items) => ({
    model: { label: "Model", options: valuesOf(items, "model") },
    dataset: { label: "Data set", options: valuesOf(items, "dataset") },
    outcome: { label: "Outcome", options: valuesOf(items, "outcome") },
    traced: { label: "Traced", options: [["true", "yes"], ["false", "no"]] },
  }),
  keep: (item, { model, dataset, outcome, traced }) =>
    fits(model, item.model) && fits(dataset, item.dataset) && fits(outcome, item.outcome) && fits(traced, String(item.traced)),
  listed: (item) => [
    make("b", {}, item.question),
    make("small", {}, verbatim(`${item.dataset} · ${item.model}`)),
    make("span", { class: "badges" }, badge(item.outcome), item.traced && badge("traced")),
  ],
  opened: (item, detail) => [
    make("h2", { id: "opened-title" }, withMarks(detail.question)),
    aside(verbatim(item.key)),
    make("p", { class: "reply" }, withMarks(detail.reply), detail.cut_off && make("small", {}, "The reasoning was cut off at the token limit.")),
    detail.anchors && legend(["concept", "attribute", "response"].map((role) => named("roles", role))),
    make("p", {}, badge(item.outcome), " ", verbatim(`The right answer is “${item.truth}”.`)),
    detail.anchors &&
      aside(verbatim(`General attributes: ${detail.anchors.general.join(", ") || "none"}. Anchors by ${detail.anchors.made_by}.`)),
    detail.errors.map((error) => make("p", {}, verbatim(`Kind of error, model-labelled by ${error.judge}: ${error.error_type}. ${error.explanation ?? ""}`))),
    !item.traced && make("p", { class: "notice" }, verbatim(`Not traced: ${detail.failure ?? "not needed"}.`)),
    item.traced && !detail.full && make("p", { class: "notice" }, LEFT_OUT),
    detail.edits.length > 0 && editsTried(detail.edits),
    detail.trace && [lensCurves(detail.lens), backTrace(detail.trace)],
  ],
};
