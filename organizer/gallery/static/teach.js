// Teaching an album: a screenful of suggestions, each to accept, reject or pass over.

import { all, fill, one } from "./common.js";
import { correct } from "./corrections.js";

const passed = [];
const verdictOf = (candidate) => one("[aria-pressed=true]", candidate)?.dataset.verdict;
const photosWith = (verdict) => all(".candidate").filter((each) => verdictOf(each) === verdict).map((each) => each.dataset.photo);

// "The rest" are only those that have been on the screen, clear of the buttons at its foot.
const seen = new WeakSet();
const inView = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.intersectionRatio >= 0.6 && seen.add(entry.target)),
  { threshold: 0.6, rootMargin: "0px 0px -70px 0px" },
);
const watch = () => all(".candidate").forEach((candidate) => inView.observe(candidate));
const unmarked = () => all(".candidate").filter((each) => seen.has(each) && !verdictOf(each));

function mark(candidate, verdict) {
  all("button", candidate).forEach((button) => (button.ariaPressed = button.dataset.verdict === verdict));
}

async function showMore() {
  await fill(one("main"), `${location.href}&${new URLSearchParams(passed.slice(-1000).map((id) => ["passed", id]))}`);
  scrollTo(0, 0);
  watch();
}

document.addEventListener("click", ({ target }) => {
  const { verdict, rest } = target.closest("button")?.dataset ?? {};
  const candidate = target.closest(".candidate");
  if (verdict) mark(candidate, verdictOf(candidate) === verdict ? null : verdict);
  if (rest) unmarked().forEach((each) => mark(each, rest));
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "teach") return;
  event.preventDefault();
  const [accepted, rejected] = [photosWith("accepted"), photosWith("rejected")];
  const fields = [...accepted.map((id) => ["accepted", id]), ...rejected.map((id) => ["rejected", id])];
  const message = `Accepted ${accepted.length} and rejected ${rejected.length} for ${form.dataset.value}`;
  passed.push(...unmarked().map((each) => each.dataset.photo));
  form.inert = true;
  try {
    await (fields.length ? correct("/teach", [...Object.entries(form.dataset), ...fields], message) : showMore());
  } catch (error) {
    form.inert = false;
    throw error;
  }
});
document.addEventListener("corrected", showMore);
watch();
