// The page of past corrections.

import { fill, one } from "./common.js";
import { undoOne } from "./corrections.js";

document.addEventListener("click", ({ target, detail }) => {
  // The rows move up after an undo, so the second tap of a double tap would land on another.
  if (!target.dataset.correction || detail > 1) return;
  target.disabled = true;
  undoOne(target.dataset.correction).catch(() => (target.disabled = false));
});
document.addEventListener("corrected", () => fill(one("main"), location.href));
