const PAGE = 20;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'" };
const searchable = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[øłđðħıßæœ’]/g, (letter) => PLAIN_LETTERS[letter]);

// A list with a search box, further filters and pages. `moreWords` gives a row's further text, which is slow to get.
function browse(root, { rows, noun, words, moreWords, filters = {}, keep = () => true, show, onchange = () => {} }) {
  const search = make("input", { type: "search", oninput: () => change(0) });
  const selects = Object.entries(filters)
    .filter(([, { options }]) => options.length > 1)
    .map(([key, { label, options }]) => [key, ...choice(label, [["", "any"], ...options], () => change(0))]);
  const [list, status] = [make("div"), make("span", { class: "soft", role: "status" })];
  const turn = (label, step) => make("button", { type: "button", onclick: () => change(start + step) }, label);
  const [back, forth] = [turn("Previous", -PAGE), turn("Next", PAGE)];
  let [matches, start, haystacks, rendered] = [rows, 0, null, null];
  const chosen = () => Object.fromEntries(selects.map(([key, , select]) => [key, select.value]));
  const state = () => ({ search: search.value, ...chosen(), from: start });

  async function gather() {
    const texts = [];
    for (const row of rows) texts.push(searchable([words(row), moreWords ? await moreWords(row) : []].flat(Infinity).join(" ")));
    return texts;
  }

  function change(first) {
    start = first;
    onchange(state());
    render();
  }

  async function render() {
    if (search.value && !haystacks) {
      [status.textContent, rendered] = ["Searching…", null];
      refill(list);
    }
    const texts = search.value ? await (haystacks ??= gather()) : [];
    if (JSON.stringify(state()) === rendered) return; // so that a link keeps the focus
    const [terms, picked] = [searchable(search.value).split(/\s+/).filter(Boolean), chosen()];
    matches = rows.filter((row, index) => terms.every((term) => texts[index].includes(term)) && keep(row, picked));
    if (!(start >= 0 && start < matches.length)) start = 0;
    const page = matches.slice(start, start + PAGE);
    refill(list, show(page, state()));
    rendered = JSON.stringify(state());
    status.textContent = page.length
      ? `${count(start + 1)} to ${count(start + page.length)} of ${count(matches.length)} ${noun}`
      : `No ${noun} match.`;
    [back.disabled, forth.disabled] = [start === 0, start + PAGE >= matches.length];
  }

  function restore(wanted) {
    [search.value, start] = [wanted.search ?? "", parseInt(wanted.from ?? 0)];
    for (const [key, , select] of selects) select.selectedIndex = Math.max(0, [...select.options].findIndex(({ value }) => value === wanted[key]));
    return render();
  }

  const controls = [make("label", {}, "Search", search), selects.map(([, label]) => label)];
  refill(root, make("div", { class: "filters" }, controls), list, make("div", { class: "pager" }, back, forth, status));
  render();
  return { restore, matches: () => matches };
}

const valuesOf = (rows, ...keys) =>
  distinct(keys.flatMap((key) => rows.map((row) => row[key]))).sort().map((value) => [value, value]);
const fits = (chosen, ...values) => !chosen || values.includes(chosen);

async function loadEntries(name) {
  const { block, entries } = await load(name);
  let kept = {}; // one block, since a search reads them all
  return entries.map((entry, index) => ({
    ...entry,
    async detail() {
      const number = Math.floor(index / block);
      if (kept.number !== number) kept = { number, details: load(`${name}-${number}`) };
      return (await kept.details)[index % block];
    },
  }));
}

// `kind` says how to filter, list and open chains or items. `visit` shows what the address then names.
async function explorer(name, kind, visit) {
  const rows = await loadEntries(name);
  const root = document.querySelector(`#${name} .explorer`);
  const remember = (state) => history.replaceState(null, "", addressOf(name, state));

  function link(entry, state) {
    function onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      remember(state);
      history.pushState({ overList: true }, "", addressOf(name, state, entry.key));
      visit();
    }
    return make("li", {}, make("a", { href: addressOf(name, state, entry.key), onclick }, kind.listed(entry)));
  }

  const show = (page, state) => make("ul", { class: "entries" }, page.map((entry) => link(entry, state)));
  const options = { rows, noun: name, filters: kind.filters(rows), show, onchange: remember };
  const moreWords = async (entry) => kind.replies(await entry.detail());
  const list = root && browse(root, { ...options, words: kind.words, keep: kind.keep, moreWords });

  return {
    restore: async (state) => list?.restore(state),
    neighbour(key, step) {
      const place = list?.matches().findIndex((row) => row.key === key);
      return place >= 0 && list.matches()[place + step]?.key;
    },
    async opened(key) {
      const entry = rows.find((row) => row.key === key);
      if (entry) return kind.opened(entry, await entry.detail());
      return [
        make("h2", { id: "opened-title" }, `This report has no such ${kind.noun}`),
        make("p", {}, "The link asks for ", make("code", {}, verbatim(key)), ". It may be from another run's report."),
      ];
    },
  };
}
