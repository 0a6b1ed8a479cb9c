async function startExplorers() {
  const dialog = document.getElementById("opened");
  const explorers = new Map();
  for (const [name, kind] of Object.entries({ chains: CHAINS, items: ITEMS })) explorers.set(name, await explorer(name, kind, visit));

  // Everything follows from the address, so that a link can be passed on, and Back and reload work.
  async function visit() {
    const [hash, { name, key, state }] = [location.hash, readAddress()];
    const own = explorers.get(name);
    await own?.restore(state);
    const content = own && key && (await own.opened(key));
    if (location.hash !== hash) return;
    if (!content) dialog.close();
    reveal(document.getElementById(name));
    if (!content) return;
    refill(dialog.querySelector(".opened"), content);
    for (const button of dialog.querySelectorAll("[data-step]")) {
      const neighbour = own.neighbour(key, Number(button.dataset.step));
      button.disabled = !neighbour;
      button.onclick = () => (history.replaceState(history.state, "", addressOf(name, state, neighbour)), visit());
    }
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  }

  function leave(event) {
    const { name, key, state } = readAddress();
    if (!key || (event.type === "cancel" && !event.cancelable) || (event.type === "close" && dialog.open)) return;
    event.preventDefault();
    if (history.state?.overList) return history.back();
    history.replaceState(null, "", addressOf(name, state));
    visit();
  }

  dialog.querySelector(".close").addEventListener("click", leave);
  dialog.addEventListener("click", (event) => event.target === dialog && leave(event));
  for (const type of ["cancel", "close"]) dialog.addEventListener(type, leave);
  addEventListener("hashchange", visit);
  await visit();
}

function reveal(place) {
  if (!place) return;
  if (place.matches("details")) place.open = true;
  const { top, bottom } = place.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) place.scrollIntoView();
}

const alone = document.getElementById("one-chain");
if (alone) {
  for (const chain of await loadEntries("chains")) refill(alone, CHAINS.opened(chain, await chain.detail()));
} else {
  for (const details of document.querySelectorAll("details.table")) details.addEventListener("toggle", () => showTable(details));
  offerFiles();
  await startExplorers();
}
