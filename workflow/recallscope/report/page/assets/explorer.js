const PAGE = 20;

// A list with a search box, further filters and pages. Returns a function that gives the rows that match.
function browse(root, { rows, noun, words, filters = {}, keep = () => true, show }) {
  const haystacks = rows.map((row) => words(row).join(" ").toLowerCase());
  const search = make("input", { type: "search", oninput: filter });
  const selects = Object.entries(filters)
    .filter(([, { options }]) => options.length > 1)
    .map(([key, { label, options }]) => [key, ...choice(label, [["", "any"], ...options], filter)]);
  const [list, status] = [make("div"), make("span", { class: "soft", role: "status" })];
  const turn = (label, step) => make("button", { type: "button", onclick: () => render(start + step) }, label);
  const [back, forth] = [turn("Previous", -PAGE), turn("Next", PAGE)];
  let [matches, start] = [rows, 0];

  function filter() {
    const terms = search.value.toLowerCase().split(/\s+/);
    const chosen = Object.fromEntries(selects.map(([key, , select]) => [key, select.value]));
    matches = rows.filter((row, index) => terms.every((term) => haystacks[index].includes(term)) && keep(row, chosen));
    render(0);
  }

  function render(first) {
    start = first;
    const page = matches.slice(start, start + PAGE);
    refill(list, show(page));
    status.textContent = page.length
      ? `${count(start + 1)} to ${count(start + page.length)} of ${count(matches.length)} ${noun}`
      : `No ${noun} match.`;
    [back.disabled, forth.disabled] = [start === 0, start + PAGE >= matches.length];
  }

  const controls = [make("label", {}, "Search", search), selects.map(([, label]) => label)];
  refill(root, make("div", { class: "filters" }, controls), list, make("div", { class: "pager" }, back, forth, status));
  filter();
  return () => matches;
}

const valuesOf = (rows, ...keys) =>
  distinct(keys.flatMap((key) => rows.map((row) => row[key]))).sort().map((value) => [value, value]);
const fits = (chosen, ...values) => !chosen || values.includes(chosen);
const addressOf = (name, entry) => `#${name}/${encodeURIComponent(entry.key)}`;

async function loadEntries(name) {
  const { block, entries } = await load(name);
  return entries.map((entry, index) => ({
    ...entry,
    detail: async () => (await load(`${name}-${Math.floor(index / block)}`))[index % block],
  }));
}

// `kind` says how to filter, list and open chains or items. Returns a function that opens one by its key.
async function explorer(name, kind) {
  const rows = await loadEntries(name);
  const dialog = document.querySelector("dialog");
  const link = (entry) => make("li", {}, make("a", { href: addressOf(name, entry) }, kind.listed(entry)));
  const matches = browse(document.querySelector(`#${name} .explorer`), {
    rows,
    noun: name,
    words: kind.words,
    filters: kind.filters(rows),
    keep: kind.keep,
    show: (page) => make("ul", { class: "entries" }, page.map(link)),
  });

  return async (key) => {
    const entry = rows.find((row) => row.key === key);
    if (!entry) return;
    refill(dialog.querySelector(".opened"), kind.opened(entry, await entry.detail()));
    for (const button of dialog.querySelectorAll("[data-step]")) {
      const neighbour = matches()[matches().indexOf(entry) + Number(button.dataset.step)];
      button.disabled = !neighbour;
      button.onclick = () => location.replace(addressOf(name, neighbour));
    }
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  };
}
