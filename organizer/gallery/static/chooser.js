// The dialog in which an album is chosen, or a new one named. Nothing counts until Enter or a click.

import { ask, element, one } from "./common.js";

const MOST_SHOWN = 200;
const BEFORE_NEW = 4; // The offer to make a new album follows so many matches.
const dialog = one("#chooser");
const [field, list] = [one("input", dialog), one("ul", dialog)];
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();

let attributes = [];
let shown = [];
let active = -1;
let finish = () => {};
let loading;

/**
 * Returns `{attribute, value, isNew, canBeTaught}`, or null if the user cancels.
 * It offers the albums of `only`, or else of all attributes with those in `first` at the top.
 */
export function choose({ only, first = [] }) {
  [field.value, attributes] = ["", []];
  draw();
  dialog.showModal(); // At once, so that no letter that is typed meanwhile is lost.
  loading = ask("/choices").then((found) => {
    attributes = found.filter(({ name }) => !only || name === only);
    attributes.sort((a, b) => first.includes(b.name) - first.includes(a.name));
    draw();
  }, close);
  return new Promise((resolve) => (finish = resolve));
}

function close(album) {
  dialog.close();
  finish(album?.attribute ? album : null);
}

function draw() {
  const typed = plain(field.value);
  const rank = ({ value }) => (plain(value) === typed ? 0 : plain(value).startsWith(typed) ? 1 : 2);
  const albums = attributes.flatMap(({ name, values }) => values.map((value) => ({ attribute: name, value })));
  const matching = albums.filter(({ value }) => plain(value).includes(typed));
  const lacking = attributes.filter(({ values }) => typed && !values.some((value) => plain(value) === typed));
  const value = field.value.trim();
  const sorted = matching.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_SHOWN);
  const fresh = lacking.map(({ name, canBeTaught }) => ({ attribute: name, value, isNew: true, canBeTaught }));
  shown = sorted.toSpliced(BEFORE_NEW, 0, ...fresh);
  list.replaceChildren(...shown.map(option));
  // Enter alone takes an album only where there is no doubt which one is meant.
  const isClear = !sorted.length || rank(sorted[0]) === 0 || (sorted.length === 1 && rank(sorted[0]) === 1);
  activate(typed && shown.length && isClear ? 0 : -1);
}

function option(album, index) {
  const words = album.isNew ? `New album “${album.value}”` : album.value;
  const item = element("li", { id: `choice-${index}`, role: "option" }, words, element("small", {}, album.attribute));
  item.classList.toggle("new", Boolean(album.isNew));
  item.addEventListener("click", () => close(album));
  return item;
}

function activate(index) {
  active = index;
  [...list.children].forEach((item, number) => (item.ariaSelected = number === index));
  list.children[index]?.scrollIntoView({ block: "nearest" });
  field.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
}

field.addEventListener("input", draw);
field.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  activate(Math.max(0, Math.min(shown.length - 1, active + step)));
});
one("form", dialog).addEventListener("submit", async (event) => {
  event.preventDefault();
  await loading;
  if (shown[active]) close(shown[active]);
  else if (field.value) activate(0);
});
one(".cancel", dialog).addEventListener("click", () => close(null));
dialog.addEventListener("cancel", () => close(null));
dialog.addEventListener("click", ({ target }) => target === dialog && close(null));
