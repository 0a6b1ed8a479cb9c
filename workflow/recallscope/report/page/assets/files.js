function save(name, blob) {
  const address = URL.createObjectURL(blob);
  make("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

async function asPng(image) {
  await image.decode();
  const canvas = make("canvas", { width: image.naturalWidth, height: image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// The buttons that download a table or a figure, and those that enlarge one.
function offerFiles() {
  const enlarged = document.getElementById("enlarged");
  const imageOf = (button) => button.closest("figure").querySelector("img");
  const onEach = (selector, act) => document.querySelectorAll(selector).forEach((button) => (button.onclick = () => act(button)));
  onEach("[data-file]", async ({ dataset: { file } }) => save(file, await inflate(`file-${file}`).blob()));
  onEach("[data-png]", async (button) => save(button.dataset.png, await asPng(imageOf(button))));
  onEach("figure .enlarge", (button) => {
    refill(enlarged.querySelector(".scroll"), imageOf(button).cloneNode());
    enlarged.showModal();
  });
  enlarged.addEventListener("click", () => enlarged.close());
  enlarged.addEventListener("close", () => enlarged.open || refill(enlarged.querySelector(".scroll")));
}
