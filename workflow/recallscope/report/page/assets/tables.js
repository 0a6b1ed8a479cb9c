const WORDY = 40; // characters; a column with a longer cell needs room to wrap

async function showTable(details) {
  const root = details.querySelector(".rows");
  if (root.hasChildNodes()) return;
  const [list, all] = [make("div"), make("input", { type: "checkbox", onchange: show })];
  root.append(list);
  const { columns, main, numeric, rows, total } = await load(details.id);
  const wordy = columns.map((_, index) => rows.some((row) => row[index].length > WORDY));

  function show() {
    const pick = (cells) => (all.checked ? cells : main.map((name) => cells[columns.indexOf(name)]));
    const look = { numeric: pick(numeric), wordy: pick(wordy), scroll: true };
    const search = list.querySelector("input")?.value;
    browse(list, { rows, noun: "rows", words: (row) => row, show: (page) => table(pick(columns), page.map(pick), look) }).restore({ search });
  }

  show();
  if (main.length < columns.length) root.prepend(make("label", { class: "soft" }, all, ` Show all ${columns.length} columns`));
  if (total > rows.length) root.prepend(aside(`These are the first ${count(rows.length)} of ${count(total)} rows. The download has all.`));
}
