// What every page uses: finding elements, asking the server, and telling the user how that went.

export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const counted = (count) => `${count.toLocaleString("en")} photo${count === 1 ? "" : "s"}`;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const pictureOf = (id, size) => `/picture/${id}/${size}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Whether a key is meant for the page, and not for a text field, a dialog or the browser. */
export function isShortcut(event) {
  const isTyping = event.target.matches?.("select, input:not([type=checkbox], [type=range])") || one("dialog[open]");
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey);
}

/** Values that last as long as the tab does, through reloads and changes of page. */
export const remembered = {
  get: (key, otherwise) => JSON.parse(sessionStorage.getItem(key)) ?? otherwise,
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
};

/** An error of which the user has been told. `status` is 0 if the server did not answer. */
export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    toast(message, { isError: true });
  }
}
addEventListener("unhandledrejection", (event) => event.reason instanceof Failure && event.preventDefault());

// Firefox fails the open requests of a page that is being left, which says nothing about the server.
const LEAVING_MS = 3000;
let leftAt = 0;
addEventListener("beforeunload", () => (leftAt = Date.now()));

/** Fetch from the gallery, or post `body` to it. Returns JSON's value or an HTML document, or throws a Failure. */
export async function ask(url, body) {
  let response, text;
  try {
    response = await fetch(url, body && { method: "POST", body });
    text = await response.text();
  } catch {
    if (Date.now() - leftAt < LEAVING_MS) await pause(LEAVING_MS);
    const outcome = body ? "Nothing was saved. " : "";
    throw new Failure(`${outcome}The gallery does not answer. Is “organizer gallery” still running?`, 0);
  }
  if (response.ok && response.headers.get("Content-Type").includes("json")) return JSON.parse(text);
  const page = new DOMParser().parseFromString(text, "text/html");
  if (response.ok) return page;
  throw new Failure(one("#error", page)?.textContent ?? `The gallery failed: ${response.statusText}.`, response.status);
}

/** Fill an element from an address. Of several requests for one element, only the latest may fill it. */
export async function fill(target, url) {
  const request = (target.latestRequest = {});
  const page = await ask(url);
  if (target.latestRequest === request) target.replaceChildren(...(one("main", page) ?? page.body).childNodes);
}

let toastTimer;

export function toast(message, { canUndo = false, isError = false, link = null } = {}) {
  const box = one("#toast");
  one("span", box).textContent = message;
  one("button", box).hidden = !canUndo;
  Object.assign(one("a", box), { hidden: !link, href: link ?? "" });
  box.classList.toggle("error", isError);
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 8000);
}
