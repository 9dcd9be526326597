// What is on every page: the header, searching by a dropped image, and parts that load when they come into view.

import { Failure, all, ask, fill, isShortcut, one, toast } from "./common.js";
import { showWhatCanBeUndone, undoLast } from "./corrections.js";

const nearView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearView.unobserve(target);
    fill(target, target.dataset.source);
  }
}, { rootMargin: "150px" });
const watchParts = () => all("[data-source]").forEach((part) => nearView.observe(part));

async function searchBy(file) {
  const limit = Number(one("#upload").dataset.limit);
  if (file.size > limit) throw new Failure(`${file.name} is larger than the limit of ${limit / 1e6} MB.`, 413);
  toast(`Looking at ${file.name}…`);
  const form = new FormData();
  form.append("image", file);
  location.href = (await ask("/upload", form)).address;
}

one("#upload").addEventListener("change", ({ target }) => {
  searchBy(target.files[0]);
  target.value = "";
});
document.addEventListener("dragstart", (event) => event.target.matches?.("img, a:has(img)") && event.preventDefault());
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  searchBy(event.dataTransfer.files[0]);
});

// The second tap of a double tap must not undo a second correction.
all(".undo").forEach((button) => button.addEventListener("click", (event) => event.detail < 2 && undoLast()));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("[type=search]")) event.target.blur();
  if (!isShortcut(event) || event.repeat) return;
  if (event.key === "u") undoLast();
  if (event.key === "/") {
    event.preventDefault();
    one("[name=q]").select();
  }
});

document.addEventListener("error", ({ target }) => target.classList?.add("missing"), true);
document.addEventListener("corrected", () => {
  if (one(".cards")) fill(one("main"), location.href);
  watchParts();
});

// A page that the browser has kept for Back has old counts, and whatever was last typed into it.
addEventListener("pageshow", (event) => (event.persisted ? location.reload() : one("[role=search]").reset()));

new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`);
}).observe(one("header"));
showWhatCanBeUndone();
watchParts();
