async function showTable(details) {
  const { columns, numeric, rows, total } = await load(details.id);
  const root = details.querySelector(".rows");
  if (root.hasChildNodes()) return;
  browse(root, { rows, noun: "rows", words: (row) => row, show: (page) => table(columns, page, { numeric, scroll: true }) });
  if (total > rows.length) root.prepend(aside(`Only the first ${count(rows.length)} of ${count(total)} rows are in this page.`));
}
