// A page with a grid: it keeps the list, the viewer, the selection and the browser's history in step.

import { choose } from "./chooser.js";
import { ask, counted, element, isShortcut, one, pause, remembered } from "./common.js";
import { move } from "./corrections.js";
import { gridArguments } from "./filters.js";
import { Grid } from "./grid.js";
import { steer } from "./sliders.js";
import { viewer } from "./viewer.js";

const LOAD_MORE_WITHIN = 100; // photos of the end
const addressOf = (id) => `?${new URLSearchParams([...gridArguments(), ["photo", id]])}`;
const covered = () => one("header").offsetHeight + one("#filters").offsetHeight;
const argument = (name) => Number(new URLSearchParams(location.search).get(name));

const grid = new Grid(one("#grid"), addressOf);
const jump = one("#jump");
const albums = JSON.parse(one("#grid").dataset.albums).map(([attribute, , value]) => ({ attribute, value }));

// Each visit to a grid remembers its place and how much of an endless list it had, for Back and reload.
history.scrollRestoration = "manual";
history.replaceState({ visit: crypto.randomUUID(), ...history.state }, "");
const visit = remembered.get(history.state.visit, { place: null, depth: 0 });
let nextDepth = null;
let latest;

async function load({ wanted = gridArguments(), depth = visit.depth, place } = {}) {
  const request = (latest = {});
  const address = `/list?${wanted}&depth=${depth}${jump ? "&by_month" : ""}`;
  const list = await ask(address);
  if (latest !== request) return;
  [visit.depth, nextDepth] = [depth, list.nextDepth];
  one("#count").textContent = one("#sliders") ? "most alike first" : counted(list.matches);
  one("#nothing").hidden = list.matches > 0;
  jump?.replaceChildren(...list.sections.map(([title], number) => element("option", { value: number }, title)));
  grid.show(list, place);
  showSelection();
  one("#update").hidden = true;
  if (list.isRegrouping && albums.length) offerUpdate(request, address).catch(() => {});
}

/** Similar photos follow a correction a moment later. Showing that unasked would move tiles under the pointer. */
async function offerUpdate(request, address) {
  do await pause(1000);
  while (latest === request && (await ask("/regrouping")).isRegrouping);
  if (latest !== request) return;
  const { ids, matches } = await ask(address);
  if (latest !== request || String(ids) === String(grid.ids)) return;
  Object.assign(one("#update"), { hidden: false, textContent: `Now ${counted(matches)}, as similar ones followed. Show` });
}

async function loadMore() {
  const depth = nextDepth;
  nextDepth = null;
  await load({ depth });
  if (viewer.isOpen) viewer.extend(grid);
}

one("#grid").addEventListener("drawn", ({ detail }) => {
  remembered.set(history.state.visit, { ...visit, place: grid.place() });
  if (jump && grid.ids.length) jump.value = grid.sectionAt(covered() + 1 - grid.root.getBoundingClientRect().top);
  if (nextDepth && detail.left < LOAD_MORE_WITHIN) loadMore();
});
jump?.addEventListener("change", () => grid.jumpTo(jump.value, covered()));
document.addEventListener("corrected", () => load());
one("#update").addEventListener("click", () => load());

// The viewer. Opening it adds one entry to the history, however many photos are then looked at.

function followAddress() {
  if (argument("photo")) return viewer.open(grid, argument("photo"), history.state.index);
  if (!viewer.isOpen) return;
  viewer.close();
  grid.reveal(viewer.photo, covered());
}

viewer.onStep = () => {
  const address = new URLSearchParams(location.search);
  address.set("photo", viewer.photo);
  history.replaceState({ ...history.state, index: viewer.index }, "", `?${address}`);
  if (nextDepth && viewer.ids.length - viewer.index < LOAD_MORE_WITHIN) loadMore();
};
let isClosing = false;
viewer.onClose = () => {
  if (isClosing) return;
  isClosing = history.length > 1 && Boolean(history.state.wasOpened || argument("back"));
  if (isClosing) return history.back();
  history.replaceState(history.state, "", `?${gridArguments()}`);
  followAddress();
};
addEventListener("popstate", () => {
  isClosing = false;
  followAddress();
});

// The selection. Once a photo is ticked, a click anywhere on a tile ticks it too.

let lastTicked;

function showSelection() {
  grid.showSelection();
  one("#selection").hidden = !grid.selected.size;
  one("#selection span").textContent = `${grid.selected.size.toLocaleString("en")} selected`;
}

function tick(id, isRange) {
  const isOn = !grid.selected.has(id);
  const ends = [grid.ids.indexOf(id), grid.ids.indexOf(isRange ? lastTicked : id)].filter((index) => index >= 0);
  for (const each of grid.ids.slice(Math.min(...ends), Math.max(...ends) + 1)) grid.selected[isOn ? "add" : "delete"](each);
  lastTicked = id;
  showSelection();
}

function clearSelection() {
  grid.selected.clear();
  showSelection();
}

one("#grid").addEventListener("click", (event) => {
  const id = Number(event.target.closest(".tile")?.dataset.photo);
  if (!id) return;
  if (event.target.matches("input")) return tick(id, event.shiftKey);
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (grid.selected.size) return tick(id, event.shiftKey);
  history.pushState({ ...history.state, wasOpened: true, index: grid.ids.indexOf(id) }, "", addressOf(id));
  followAddress();
});
one("#selection .move").addEventListener("click", async () => {
  const album = await choose({ first: albums.map(({ attribute }) => attribute) });
  if (!album) return;
  const left = albums.filter(({ attribute }) => attribute === album.attribute);
  await move([...grid.selected], album, left.length === 1 ? left[0].value : null);
  clearSelection();
});
one("#selection .clear").addEventListener("click", clearSelection);
document.addEventListener("keydown", (event) => event.key === "Escape" && isShortcut(event) && clearSelection());

if (one("#sliders")) {
  steer(async (wanted) => {
    await load({ wanted, depth: 0, place: null });
    scrollTo(0, 0);
  });
}

load({ place: visit.place }).then(() => {
  if (argument("at") && !visit.place) grid.reveal(argument("at"), covered());
  followAddress();
});
