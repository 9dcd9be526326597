// The viewer that fills the screen. It steps through the list that it was opened on, even if corrections change that.

import { choose } from "./chooser.js";
import { all, element, fill, isShortcut, one, pictureOf, remembered, toast } from "./common.js";
import { move } from "./corrections.js";

const AHEAD = [0, 1, -1, 2, 3]; // The photos to keep loaded, in steps from this one in the direction of travel.
const SWIPE_PIXELS = 50;
const KEYS = { ArrowLeft: "previous", ArrowRight: "next", Escape: "close", z: "zoom", i: "info" };

const root = one("#viewer");
const [stage, aside, notice] = [".stage", "aside", ".notice"].map((selector) => one(selector, root));
const loaded = new Map();

export const viewer = {
  ids: [],
  videos: new Set(),
  index: 0,
  weaker: 0, // How many of the photos, at the end, are weaker matches.
  /** For the page to set: it is told when another photo shows, and when the user wants to leave. */
  onStep() {},
  onClose() {},

  get isOpen() {
    return !root.hidden;
  },

  get photo() {
    return this.ids[this.index];
  },

  /** A photo that a correction has taken out of the list is shown where it was, at `index`. */
  open({ ids, videos, weaker }, id, index = 0) {
    Object.assign(this, { ids: ids.includes(id) ? ids : ids.toSpliced(index, 0, id), videos, weaker });
    setOpen(true);
    root.classList.toggle("with-details", remembered.get("details", innerWidth >= 900));
    root.focus();
    show(this.ids.indexOf(id), 1);
  },

  close() {
    setOpen(false);
    clearStage();
    loaded.clear();
  },

  /** Add the photos of a longer list to the end. */
  extend({ ids, weaker }) {
    const known = new Set(this.ids);
    this.ids = [...this.ids, ...ids.filter((id) => !known.has(id))];
    this.weaker = weaker;
    showPosition();
  },
};

function setOpen(isOpen) {
  root.hidden = !isOpen;
  document.documentElement.classList.toggle("viewing", isOpen);
  all("header, main, #selection").forEach((part) => (part.inert = isOpen));
}

function clearStage() {
  // A video goes on downloading, or being converted, until it has no source.
  one("video", stage)?.removeAttribute("src");
  one("video", stage)?.load();
  stage.replaceChildren();
  stage.classList.remove("zoomed");
  say("");
}

function say(message) {
  Object.assign(notice, { textContent: message, hidden: !message });
}

function show(index, direction) {
  viewer.index = index;
  const wanted = AHEAD.map((step) => viewer.ids[index + step * direction]).filter((id) => id);
  for (const [id, image] of loaded) {
    if (!wanted.includes(id) && loaded.delete(id)) image.removeAttribute("src");
  }
  clearStage();
  stage.append(viewer.videos.has(viewer.photo) ? player(viewer.photo) : load(viewer.photo));
  showPosition();
  showDetails();
  // The neighbours wait for this one, so that they do not slow it.
  const preload = () => viewer.photo === wanted[0] && wanted.forEach(load);
  load(viewer.photo).decode().then(preload, preload);
}

function showPosition() {
  const [number, matches] = [viewer.index + 1, viewer.ids.length - viewer.weaker];
  const written = (count) => count.toLocaleString("en");
  one(".position", root).textContent =
    number > matches ? `Weaker match ${written(number - matches)}` : `${written(number)} of ${written(matches)}`;
  one("[data-do=previous]", root).disabled = viewer.index === 0;
  one("[data-do=next]", root).disabled = viewer.index === viewer.ids.length - 1;
  one("[data-do=zoom]", root).hidden = viewer.videos.has(viewer.photo);
}

async function showDetails() {
  const id = viewer.photo;
  aside.inert = true; // Until it is this photo's, nothing in it may be changed.
  try {
    await fill(aside, `/details/${id}`);
  } catch (error) {
    if (id === viewer.photo) aside.replaceChildren();
    throw error;
  }
  if (id !== viewer.photo) return;
  aside.inert = false;
  if (one("[data-away]", aside)) say("This photo's drive is away, so only a small copy can be shown, if any.");
}

function load(id) {
  if (!loaded.has(id)) {
    const image = element("img", { src: pictureOf(id, "large"), alt: "The picture cannot be shown", draggable: false });
    image.style.backgroundImage = `url(${pictureOf(id, "small")})`;
    image.decode().then(() => (image.style.backgroundImage = ""), () => {});
    loaded.set(id, image);
  }
  return loaded.get(id);
}

/** A browser that lacks a video's codec may fail, or may play only its sound. Either way the server converts it. */
function player(id) {
  const video = element("video", { src: `/video/${id}`, poster: pictureOf(id, "large"), controls: true, playsInline: true });
  function giveUp() {
    if (!video.isConnected || one("[data-away]", aside)) return;
    if (video.src.endsWith("converted")) return say("This video cannot be played here. Download it from the details.");
    say("This browser cannot play the original, so it is being converted to a smaller copy.");
    video.src = `/video/${id}/converted`;
  }
  video.addEventListener("error", giveUp);
  video.addEventListener("loadedmetadata", () => video.videoWidth || giveUp());
  video.addEventListener("playing", () => say(""));
  return video;
}

function step(direction) {
  if (viewer.ids[viewer.index + direction] === undefined) return;
  show(viewer.index + direction, direction);
  viewer.onStep();
}

/** Zoom in on a point of the window, or out again. */
function zoom(x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const [id, fitted] = [viewer.photo, load(viewer.photo)];
  if (stage.classList.contains("zoomed")) return show(viewer.index, 1);
  if (viewer.videos.has(id) || !fitted.naturalWidth || one("[data-away]", aside)) return;
  const scale = Math.min(stage.clientWidth / fitted.naturalWidth, stage.clientHeight / fitted.naturalHeight);
  const [width, height] = [fitted.naturalWidth * scale, fitted.naturalHeight * scale];
  const share = [(x - (stage.clientWidth - width) / 2) / width, (y - (stage.clientHeight - height) / 2) / height];

  function enlarge(image) {
    image.style.width = `${Math.max(image.naturalWidth, 1.5 * width)}px`;
    stage.replaceChildren(image);
    stage.classList.add("zoomed");
    stage.scrollTo(share[0] * image.offsetWidth - x, share[1] * image.offsetHeight - y);
  }
  const full = element("img", { src: pictureOf(id, "full"), alt: "", draggable: false });
  say("Loading the full picture…");
  full.decode().then(() => fitted.isConnected && (say(""), enlarge(full)), () => say("The full picture cannot be shown."));
}

const actions = {
  previous: () => step(-1),
  next: () => step(1),
  close: () => viewer.onClose(),
  zoom: () => zoom(),
  info: () => remembered.set("details", root.classList.toggle("with-details")),
  copy: () => navigator.clipboard.writeText(one(".path", aside).textContent).then(() => toast("The path is copied.")),
};

root.addEventListener("click", async ({ target }) => {
  actions[target.dataset.do]?.();
  const id = viewer.photo;
  if (target.dataset.remove) await move([id], { attribute: target.dataset.remove, value: "unsorted" }, target.value);
  if (!target.dataset.change) return;
  const album = await choose({ only: target.dataset.change });
  root.focus();
  if (album) await move([id], album);
});

document.addEventListener("keydown", (event) => {
  if (!viewer.isOpen || !isShortcut(event) || !KEYS[event.key]) return;
  event.preventDefault();
  actions[event.key === "Escape" && stage.classList.contains("zoomed") ? "zoom" : KEYS[event.key]]();
});
document.addEventListener("corrected", () => viewer.isOpen && showDetails());

// A drag pans a zoomed picture and otherwise swipes. A press that does not move zooms.
let press = null;
stage.addEventListener("pointerdown", (event) => {
  const isOnControls = event.target.matches("video") && event.offsetY > event.target.clientHeight - 70;
  press = event.isPrimary && event.button === 0 && !isOnControls ? event : null;
});
stage.addEventListener("pointermove", (event) => {
  if (press && event.buttons && event.pointerType === "mouse") stage.scrollBy(-event.movementX, -event.movementY);
});
stage.addEventListener("pointercancel", () => (press = null));
stage.addEventListener("pointerup", (event) => {
  if (!press) return;
  const [across, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
  const isSwipe = Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down)) && !stage.classList.contains("zoomed");
  press = null;
  if (isSwipe) step(across < 0 ? 1 : -1);
  else if (Math.hypot(across, down) < 5 && event.target.matches("img")) zoom(event.clientX, event.clientY);
});
