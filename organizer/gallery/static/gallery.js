const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Fetch a page of ours. A failure is shown to the user, and thrown. */
async function call(url, fields) {
  const response = await fetch(url, fields && { method: "POST", body: new URLSearchParams(fields) });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) {
    toast(one("#error", page)?.textContent ?? response.statusText);
    throw new Error(response.statusText);
  }
  return { text, page };
}

const undoable = [];
let toastTimer;

function toast(message, canUndo = false) {
  one("#toast span").textContent = message;
  one("#toast button").hidden = !canUndo;
  one("#toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").hidden = true), 8000);
}

async function move(ids, attribute, value) {
  const { text } = await call("/move", [["attribute", attribute], ["value", value], ...ids.map((id) => ["photo", id])]);
  undoable.push(JSON.parse(text).batch);
  toast(`Filed ${ids.length === 1 ? "1 photo" : `${ids.length} photos`} under ${value}`, true);
}

async function undo() {
  if (!undoable.length) return;
  await call("/undo", { batch: undoable.pop() });
  toast("Undone");
  await redraw();
}

async function redraw() {
  one("main").replaceWith(one("main", (await call(location.href)).page));
  watchPage();
}

// A key that is pressed before the next photo shows must not answer for it.
let isBusy = false;

async function exclusively(action) {
  if (isBusy) return;
  isBusy = true;
  try {
    await action();
  } finally {
    isBusy = false;
  }
}

function answer(value) {
  const { photo, attribute } = one("#review").dataset;
  exclusively(() => move([photo], attribute, value).then(redraw));
}

/** Fill a row of neighbours. Only the latest request for a row may fill it. */
async function fill(row, url) {
  row.dataset.latest = url;
  const { page } = await call(url);
  if (row.dataset.latest === url) row.replaceChildren(...page.body.children);
}

function blend() {
  const set = all("#blend input").filter((slider) => Number(slider.value));
  const words = set.map((slider) => `${slider.value > 0 ? "alike" : "unlike"} in ${slider.name}`);
  one("#blend-title").textContent = set.length ? `Blend: ${words.join(", ")}` : "Alike overall";
  const terms = new URLSearchParams(set.map((slider) => ["attr", `${slider.name}:${slider.value}`]));
  fill(one("#blended"), `${one("#blended").dataset.source}&${terms}`);
}

async function loadMore(link) {
  const { page } = await call(link.href);
  one(".grid").append(...all(".tile", page));
  link.replaceWith(one("#more", page) ?? "");
  all("#more").forEach((next) => nearView.observe(next));
}

const nearView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearView.unobserve(target);
    if (target.id === "more") loadMore(target);
    else if (!target.dataset.latest) fill(target, target.dataset.source);
  }
}, { rootMargin: "400px" });

function watchPage() {
  all("[data-source], #more").forEach((element) => nearView.observe(element));
}

function showSelection() {
  const count = all(".tile :checked").length;
  one("#selection").hidden = !count;
  one("#selection span").textContent = `${count} selected`;
}

async function moveSelection(select) {
  const boxes = all(".tile :checked");
  const { dataset, value } = select.selectedOptions[0];
  select.value = "";
  await move(boxes.map((box) => box.value), dataset.attribute, value);
  for (const box of boxes) {
    box.checked = false;
    if ("leaves" in dataset && !new URLSearchParams(location.search).getAll("value").includes(value)) {
      box.closest(".tile").remove();
    }
  }
  showSelection();
}

let lastBox;

document.addEventListener("click", ({ target, shiftKey }) => {
  if (target.matches(".tile input")) {
    const boxes = all(".tile input");
    const [from, to] = [boxes.indexOf(lastBox), boxes.indexOf(target)].sort((a, b) => a - b);
    if (shiftKey && from >= 0) boxes.slice(from, to + 1).forEach((box) => (box.checked = target.checked));
    lastBox = target;
    showSelection();
  } else if (target.closest("#review button")) answer(target.closest("button").value);
  else if (target.matches("#toast button")) exclusively(undo);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("#upload input")) target.form.submit();
  else if (target.matches("#blend input")) blend();
  else if (target.matches("#selection select")) moveSelection(target);
  else if (target.matches("select[data-photo]")) move([target.dataset.photo], target.dataset.attribute, target.value);
});

// Typing changes a closed list at every letter, so in the review queue Enter or the mouse confirms it.
let isTyping = false;
document.addEventListener("pointerdown", () => (isTyping = false));
document.addEventListener("input", ({ target }) => {
  if (target.matches("#review select") && target.value && !isTyping) answer(target.value);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  isTyping = true;
  if (target.matches("#review select") && key === "Enter" && target.value) answer(target.value);
  if (key === "Escape") target.blur();
  if (target.matches("select, input[type=search]") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = all("[data-key]").find((each) => each.dataset.key === key) ?? (key === "/" && one("[name=q]"));
  if (key === "u") exclusively(undo);
  else if (control) {
    event.preventDefault();
    if (control.matches("select, input")) control.focus();
    else control.click();
  }
});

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
  one("#upload input").files = event.dataTransfer.files;
  one("#upload").submit();
});

watchPage();
