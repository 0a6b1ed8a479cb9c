// Every string reaches the page as a text node or an attribute's value, never as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const refill = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));

const verbatim = (text) => make("span", { class: "text" }, text || "(nothing)");
const aside = (...children) => make("p", { class: "soft" }, children);
const badge = (kind, label = kind) => make("span", { class: `badge ${kind}` }, label);
const grade = (right) => badge(right ? "right" : "wrong");
const folded = (summary, ...children) => make("details", {}, make("summary", {}, summary), children);
const swatch = ([name, colour]) => make("span", {}, make("i", { class: "swatch", "--colour": colour }), name);
const legend = (conditions) => make("div", { class: "legend" }, conditions.map(swatch));
const count = (number) => number.toLocaleString("en");
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
const distinct = (values) => [...new Set(values)];
const visible = (token) => token.replaceAll("\n", "↵") || "·";
const LEFT_OUT = "To keep this file small, the bulkier details are left out for this one. They are in the results folder.";

function table(header, rows, { numeric = [], wordy = [], scroll = false } = {}) {
  const line = (tag, cells) =>
    make("tr", {}, cells.map((cell, index) => make(tag, { class: numeric[index] ? "number" : Boolean(wordy[index]) && "wordy" }, cell)));
  const body = [make("thead", {}, line("th", header)), make("tbody", {}, rows.map((row) => line("td", row)))];
  return make("div", { class: "scroll" }, make("table", { class: !scroll && "fitted" }, body));
}

function choice(label, options, onchange) {
  const select = make("select", { onchange }, options.map(([value, name]) => make("option", { value }, name)));
  return [make("label", {}, label, select), select];
}

function inflate(name) {
  const bytes = Uint8Array.from(atob(document.getElementById(`data-${name}`).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const load = (name) => inflate(name).json();
const CONDITIONS = await load("conditions");
const named = (kind, key) => CONDITIONS[kind][key] ?? [key, "#999999"];
