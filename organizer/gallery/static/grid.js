// A grid of any length. Only the tiles near the window exist, so memory stays level however far one scrolls.

import { element, pictureOf } from "./common.js";

const GAP = 3;
const HEADING = 46;
const MARGIN = 0.6; // Of the window's height, above and below it.
const SETTLE_MS = 70; // A tile that is scrolled past more quickly than this never asks for its picture.

export class Grid {
  ids = [];
  weaker = 0; // How many of them, at the end, are weaker matches.
  selected = new Set();
  #blocks = []; // One for each section: its title, its first photo's index, its count, and the top of its rows.
  #tiles = new Map();
  #headings = element("div");
  #columns = 1;
  #step = 1;

  /** `linkOf` gives the address of a photo in the viewer. */
  constructor(root, linkOf) {
    Object.assign(this, { root, linkOf, videos: new Set(), corrected: new Set() });
    root.append(this.#headings);
    let width = root.clientWidth;
    addEventListener("scroll", () => this.#draw(SETTLE_MS), { passive: true });
    addEventListener("resize", () => {
      const place = width === root.clientWidth ? null : this.place();
      width = root.clientWidth;
      this.#layOut();
      this.goTo(place);
    });
  }

  /** Show another list, and stay at `place` or else where one is. */
  show({ ids, matches, sections, videos, corrected }, place = this.place()) {
    const present = new Set(ids);
    this.weaker = ids.length - matches;
    Object.assign(this, { ids, sections, videos: new Set(videos), corrected: new Set(corrected) });
    this.selected = new Set([...this.selected].filter((id) => present.has(id)));
    this.#layOut();
    this.goTo(place);
  }

  /** The first photo in view and how far it is scrolled, or null while the top of the grid is in view. */
  place() {
    const top = -this.root.getBoundingClientRect().top;
    if (top <= 0 || !this.ids.length) return null;
    const index = this.indexAt(top);
    return { id: this.ids[index], index, offset: top - this.#topOf(index) };
  }

  goTo(place) {
    if (place && this.ids.length) {
      const found = this.ids.indexOf(place.id);
      this.#scrollTo(this.#topOf(found < 0 ? Math.min(place.index, this.ids.length - 1) : found) + place.offset);
    }
    this.#draw(0);
  }

  /** Scroll only if the photo is out of view. `covered` is the height of what stays at the top of the window. */
  reveal(id, covered) {
    const index = this.ids.indexOf(id);
    if (index < 0) return;
    const top = this.#topOf(index) + this.root.getBoundingClientRect().top;
    if (top + this.#step < covered || top > innerHeight) this.#scrollTo(this.#topOf(index) - innerHeight / 3);
    this.#draw(0);
    this.#tiles.get(id)?.firstChild.focus({ preventScroll: true });
  }

  jumpTo(section, covered) {
    this.#scrollTo(this.#blocks[section].top - HEADING - covered);
    this.#draw(0);
  }

  sectionAt(top) {
    return Math.max(0, this.#blocks.findLastIndex((block) => block.top - HEADING <= top));
  }

  /** The first photo of the row at a height within the grid. */
  indexAt(top) {
    const block = this.#blocks[this.sectionAt(top)];
    const row = Math.max(0, Math.min(Math.floor((top - block.top) / this.#step), (block.count - 1) / this.#columns));
    return block.start + Math.floor(row) * this.#columns;
  }

  showSelection() {
    for (const [id, tile] of this.#tiles) tile.lastChild.checked = this.selected.has(id);
    this.root.classList.toggle("selecting", this.selected.size > 0);
  }

  #scrollTo(top) {
    scrollTo(0, scrollY + this.root.getBoundingClientRect().top + top);
  }

  #blockOf(index) {
    return this.#blocks.findLast((block) => block.start <= index);
  }

  #topOf(index, block = this.#blockOf(index)) {
    return block.top + Math.floor((index - block.start) / this.#columns) * this.#step;
  }

  #layOut() {
    const width = this.root.clientWidth + GAP;
    this.#columns = Math.max(3, Math.round(width / Math.min(190, 90 + width / 14)));
    this.#step = width / this.#columns;
    let [start, top] = [0, 0];
    this.#blocks = (this.sections ?? []).map(([title, count]) => {
      const block = { title, start, count, top: top + (title ? HEADING : 0) };
      [start, top] = [start + count, block.top + Math.ceil(count / this.#columns) * this.#step];
      return block;
    });
    this.#headings.replaceChildren(...this.#blocks.filter((block) => block.title).map((block) => {
      const heading = element("h2", {}, block.title);
      heading.style.top = `${block.top - HEADING}px`;
      return heading;
    }));
    this.root.style.height = `${top}px`;
    this.root.style.setProperty("--side", `${this.#step - GAP}px`);
  }

  #draw(delay) {
    const top = -this.root.getBoundingClientRect().top;
    const [first, lastRow] = [-MARGIN, 1 + MARGIN].map((share) => this.ids.length && this.indexAt(top + share * innerHeight));
    const wanted = this.ids.slice(first, lastRow + this.#columns);
    for (const [id, tile] of this.#tiles) {
      if (wanted.includes(id)) continue;
      tile.querySelector("img").removeAttribute("src"); // Withdraws a request that has not been answered yet.
      tile.remove();
      this.#tiles.delete(id);
    }
    let previous = this.#headings;
    wanted.forEach((id, number) => {
      const [index, block] = [first + number, this.#blockOf(first + number)];
      const y = this.#topOf(index, block);
      // The pictures in view are asked for first.
      const isInView = y + this.#step > top && y < top + innerHeight;
      const tile = this.#tiles.get(id) ?? this.#make(id, delay + (isInView ? 0 : SETTLE_MS));
      if (previous.nextSibling !== tile) previous.after(tile);
      tile.style.translate = `${((index - block.start) % this.#columns) * this.#step}px ${y}px`;
      tile.classList.toggle("video", this.videos.has(id));
      tile.classList.toggle("corrected", this.corrected.has(id));
      tile.title = [this.videos.has(id) && "Video", this.corrected.has(id) && "Corrected"].filter(Boolean).join(", ");
      previous = tile;
    });
    this.showSelection();
    this.root.dispatchEvent(new CustomEvent("drawn", { detail: { left: this.ids.length - first - wanted.length } }));
  }

  #make(id, delay) {
    const image = element("img", { alt: `Photo ${id}`, decoding: "async" });
    const box = element("input", { type: "checkbox", ariaLabel: `Select photo ${id}` });
    const tile = element("div", { className: "tile" }, element("a", { href: this.linkOf(id) }, image), box);
    tile.dataset.photo = id;
    setTimeout(() => tile.isConnected && (image.src = pictureOf(id, "small")), delay);
    this.#tiles.set(id, tile);
    return tile;
  }
}
