const brief = (value) => (value && Math.abs(value) < 0.001 ? value.toExponential(2) : String(Number(value.toPrecision(3))));

// The legend and the read-out stay in view for as long as any of the chart is.
const withReadout = (conditions, readout, chart) => make("div", {}, make("div", { class: "readout" }, legend(conditions), readout), chart);

// A pair of bars over each token. Each series is drawn against its own largest value, and printed as it came.
function tokenBars(tokens, traces) {
  const series = traces.map(({ name, colour, values }) => {
    const texts = values.split(" ");
    const numbers = texts.map((text) => Number(text) || 0);
    return { name, colour, texts, numbers, scale: Math.max(...numbers.map(Math.abs)) };
  });
  const readout = make("p", { role: "status" }, "Point at a token, or tap it, for its values.");
  const strip = tokens.map((token, index) => {
    const values = series.map(({ name, texts }) => `${name}: ${texts[index]}`);
    const read = () => refill(readout, verbatim(`“${visible(token)}” ${values.join(", ")}`));
    const bars = series.map(({ colour, numbers, scale }) => {
      const bar = make("i", { class: numbers[index] < 0 && "negative", "--colour": colour });
      bar.style.height = percent(Math.abs(numbers[index]) / (scale || 1));
      return bar;
    });
    const events = { onfocus: read, onclick: read, onmouseenter: read };
    return make("button", { type: "button", ...events }, make("span", { class: "bars" }, bars), visible(token));
  });
  const key = series.map(({ name, colour, scale }) => [`${name} (a full bar is ${scale})`, colour]);
  return withReadout(key, readout, make("div", { class: "tokens activation" }, strip));
}

// Curves over the layers, from zero to their highest value.
function layerChart(title, curves) {
  const [left, right, top, bottom] = [48, 290, 24, 150];
  const last = Math.max(...curves.map(({ values }) => values.length)) - 1;
  const highest = Math.max(...curves.flatMap(({ values }) => values)) || 1;
  const x = (layer) => left + ((right - left) * layer) / (last || 1);
  const y = (value) => bottom - ((bottom - top) * value) / highest;
  const label = (text, at, anchor) => draw("text", { x: at[0], y: at[1], "text-anchor": anchor }, text);
  return draw(
    "svg",
    { viewBox: "0 0 300 185", role: "img", "aria-label": title },
    label(title, [(left + right) / 2, 12], "middle"),
    [0, highest / 2, highest].map((value) => [
      draw("line", { x1: left, x2: right, y1: y(value), y2: y(value), stroke: "#d9dee5" }),
      label(brief(value), [left - 5, y(value) + 4], "end"),
    ]),
    distinct([0, Math.round(last / 2), last]).map((layer) => label(layer, [x(layer), bottom + 14], "middle")),
    label("layer", [(left + right) / 2, bottom + 28], "middle"),
    curves.map(({ values, colour }) => {
      const points = values.flatMap((value, layer) => (value === null ? [] : `${x(layer)},${y(value)}`));
      return draw("polyline", { points: points.join(" "), fill: "none", stroke: colour, "stroke-width": 2 });
    }),
  );
}
