async function startReport() {
  const dialog = document.querySelector("dialog");
  const openers = new Map();
  for (const details of document.querySelectorAll("details.table")) details.addEventListener("toggle", () => showTable(details));
  for (const [name, kind] of Object.entries({ chains: CHAINS, items: ITEMS })) {
    if (document.getElementById(name)) openers.set(name, await explorer(name, kind));
  }

  // The address names what is open, so that a link can be passed on and the back button works.
  function follow() {
    const [name, key] = location.hash.slice(1).split("/");
    if (key && openers.has(name)) return openers.get(name)(new URLSearchParams(`key=${key}`).get("key"));
    dialog.close();
    if (name.startsWith("table-")) document.getElementById(name)?.setAttribute("open", "");
  }

  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => !dialog.open && location.hash.includes("/") && history.replaceState(null, "", "#"));
  addEventListener("hashchange", follow);
  follow();
}

const alone = document.getElementById("one-chain");
if (alone) {
  for (const chain of await loadEntries("chains")) refill(alone, CHAINS.opened(chain, await chain.detail()));
} else {
  await startReport();
}
