const PATHS = { bridge_alone: "the bridge alone", placebo: "a placebo", bridge: "the bridge, with what it shares with the answer", answer: "the answer" };
const SITES = { subject: "from the subject on", last: "at the last token" };
const nats = (value) => value?.toFixed(2).replace("-", "−") ?? "–";

// A row of cells for each token, one for each layer.
function bridgeMap(tokens) {
  const readout = make("p", { role: "status" }, "Point at a cell, or tap it, for its value.");
  const most = Math.max(...tokens.flatMap(({ effects }) => effects.map(Math.abs))) || 1;
  const [towards, away] = ["#0072B2", "#D55E00"];
  const rows = tokens.map(({ token, layers, effects }) => {
    const cells = effects.map((effect, index) => {
      const read = () => refill(readout, verbatim(`“${visible(token)}”, layer ${layers[index]}: ${nats(effect)} nats`));
      const look = { "--colour": effect < 0 ? away : towards, "--strength": percent(Math.abs(effect) / most) };
      return make("i", { ...look, onclick: read, onmouseenter: read });
    });
    return [verbatim(visible(token)), make("div", {}, cells)];
  });
  const axis = make("div", { class: "axis" }, [0, -1].map((end) => make("small", {}, `layer ${tokens[0].layers.at(end)}`)));
  return [
    make("h4", {}, "The bridge map"),
    aside("For each cell, one token's state in one layer is replaced by its state in the donor's question. The colour shows how far that moves the answer."),
    withReadout(
      [[`towards the donor's answer (darkest: ${nats(most)} nats)`, towards], ["away from it", away]],
      readout,
      make("div", { class: "map" }, rows, make("span"), axis),
    ),
  ];
}

function bridgePanel({ left_out: leftOut, donor, reply, total, sites, map }) {
  const heading = make("h3", {}, "Does the answer run through the bridge?");
  if (!donor) return [heading, aside(verbatim(`This chain was not measured${leftOut ? `: ${leftOut}` : ""}.`))];
  const places = Object.keys(SITES).filter((key) => key in sites);
  const header = places.map((key) => [SITES[key], make("small", {}, `layers ${sites[key].first_layer} to ${sites[key].last_layer}`)]);
  const rows = Object.entries(PATHS).map(([path, name]) => [name, ...places.map((key) => nats(sites[key][path]))]);
  return make(
    "section",
    { class: "bridge" },
    heading,
    reply && make("p", { class: "reply" }, "Unedited, without chain of thought: ", answered(reply)),
    make("p", {}, "The donor, whose bridge is swapped in, is ", verbatim(route(donor)), `. Asking about its subject moves the log-odds of its answer by ${nats(total)} nats. `, "Swapping one direction of the model's state moves them by:"),
    table(["direction", ...header], rows),
    map.length ? bridgeMap(map) : aside("Only a sample of the chains has a map. The filter “Bridge test” finds them."),
  );
}
