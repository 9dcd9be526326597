// The review queue. An answer counts only for a photo that has been on the screen for a moment.

import { choose } from "./chooser.js";
import { ask, element, isShortcut, one, pause, pictureOf, remembered } from "./common.js";
import { move } from "./corrections.js";

const SEEN_MS = 300; // Both how long a photo must have shown, and the least pause between two answers.
const MOST_SKIPPED = 2000;

const { attribute } = one("#review").dataset;
const skippedKey = `skipped ${attribute}`;
const allow = (isAllowed) => one("#review fieldset")?.toggleAttribute("disabled", !isAllowed);

let latest;
let lastKey = -Infinity;
let preloaded = [];

/** Fetch the next photo, or the given one, and put it up together with its choices once its picture is ready. */
async function showNext(photo, skipped = remembered.get(skippedKey, [])) {
  const request = (latest = {});
  allow(false);
  const wanted = [["attribute", attribute], ...skipped.map((id) => ["skipped", id]), ["photo", photo ?? ""]];
  const main = document.adoptNode(one("main", await ask(`/review?${new URLSearchParams(wanted)}`)));
  await one("#review > img", main)?.decode().catch(() => {});
  if (latest !== request) return;
  remembered.set(skippedKey, skipped);
  one("main").replaceWith(main);
  await arm(request);
}

async function arm(request) {
  const image = one("#review > img");
  const isShown = await image?.decode().then(() => true, () => false);
  preloaded = one("#review").dataset.next.split(" ").filter(Boolean).map((id) => element("img", { src: pictureOf(id, "large") }));
  await new Promise(requestAnimationFrame);
  await pause(SEEN_MS);
  if (latest !== request) return;
  allow(true);
  // A picture that cannot be shown can only be skipped.
  for (const button of isShown ? [] : document.querySelectorAll("#review fieldset button:not([data-do=skip])")) {
    button.disabled = true;
  }
}

async function press(button) {
  const photo = Number(one("#review").dataset.photo);
  const action = button.dataset.do;
  if (action === "again") return showNext(null, []);
  const album = action === "choose" ? await choose({ only: attribute }) : { attribute, value: button.value };
  if (!album) return;
  allow(false);
  try {
    if (action === "skip") await showNext(null, [...remembered.get(skippedKey, []), photo].slice(-MOST_SKIPPED));
    else await move([photo], album);
  } catch (error) {
    allow(true);
    throw error;
  }
}

document.addEventListener("corrected", ({ detail }) => showNext(detail.restored));
document.addEventListener("click", ({ target }) => {
  const button = target.closest("#review button");
  if (button && !button.matches(":disabled")) press(button);
});
document.addEventListener("keydown", (event) => {
  const button = isShortcut(event) && one(`#review [data-key="${CSS.escape(event.key)}"]`);
  if (!button) return;
  event.preventDefault();
  // Keys that come in a rush, or are held, count once however long the rush lasts.
  const isRushed = event.repeat || (button.value && event.timeStamp - lastKey < SEEN_MS);
  lastKey = event.timeStamp;
  if (!isRushed && !button.matches(":disabled")) press(button);
});

if (remembered.get(skippedKey, []).length) showNext();
else arm((latest = {}));
