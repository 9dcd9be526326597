// The bar of filters above a grid. Choosing one leads to another address, so Back takes it off again.

import { all, fill, one } from "./common.js";

const bar = one("#filters");
const counts = one("#counts");

/** The arguments that say which grid this is, without those that say where in it one is. */
export function gridArguments() {
  const found = new URLSearchParams(location.search);
  ["photo", "back", "at"].forEach((name) => found.delete(name));
  return found;
}

function toggle(term) {
  const wanted = gridArguments();
  if (wanted.has("where", term)) wanted.delete("where", term);
  else wanted.append("where", term);
  location.search = wanted;
}

function hideCounts() {
  counts.hidden = true;
  counts.latestRequest = null;
  all("[aria-expanded]", bar).forEach((button) => (button.ariaExpanded = false));
}

function open(button) {
  const wasOpen = button.ariaExpanded === "true";
  hideCounts();
  if (wasOpen) return;
  counts.hidden = false;
  button.ariaExpanded = true;
  if (!button.dataset.filter) return counts.replaceChildren(one("#other-filters").content.cloneNode(true));
  counts.replaceChildren("Counting…");
  fill(counts, `/counts?${gridArguments()}&${new URLSearchParams({ attribute: button.dataset.filter })}`).catch(hideCounts);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#filters button");
  if (button?.dataset.term) toggle(button.dataset.term);
  else if (button) open(button);
  else if (!counts.contains(target)) hideCounts();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && hideCounts());
document.addEventListener("corrected", hideCounts);
