// Making and undoing corrections. The page changes only once the server has them.
//
// Afterwards `document` gets a "corrected" event, on which each page shows the new state.

import { Failure, all, ask, counted, remembered, toast } from "./common.js";

let latest = Promise.resolve();

/** So that an undo which is asked for early waits for the correction that it is meant to undo. */
function inTurn(action) {
  const result = latest.then(action);
  latest = result.catch(() => {});
  return result;
}

function remember(made) {
  remembered.set("undoable", made);
  showWhatCanBeUndone();
}

export function showWhatCanBeUndone() {
  const last = remembered.get("undoable", []).at(-1);
  const title = last ? `Undo: ${last.message} (u)` : "Nothing to undo";
  all(".undo").forEach((button) => Object.assign(button, { disabled: !last, title }));
}

function announce(detail) {
  document.dispatchEvent(new CustomEvent("corrected", { detail }));
}

export function correct(url, fields, message, { photos = [], link = null } = {}) {
  return inTurn(async () => {
    const { batch } = await ask(url, new URLSearchParams(fields));
    remember([...remembered.get("undoable", []), { batch, message, photo: photos[0] }].slice(-200));
    toast(message, { canUndo: true, link });
    announce({});
  });
}

/** `album` is what `choose` returns. `leaving` is the album of several, such as one person's, to take them out of. */
export function move(photos, { attribute, value, isNew, canBeTaught }, leaving) {
  const fields = [["attribute", attribute], ["value", value], ...photos.map((id) => ["photo", id])];
  if (isNew) fields.push(["new", "yes"]);
  if (leaving) fields.push(["leaving", leaving]);
  const link = isNew && canBeTaught ? `/teach?${new URLSearchParams({ attribute, value })}` : null;
  const count = counted(photos.length);
  const message = leaving && value === "unsorted" ? `Took ${count} out of ${leaving}` : `Filed ${count} under ${value}`;
  return correct("/move", fields, message, { photos, link });
}

export function undoLast() {
  return inTurn(async () => {
    const made = remembered.get("undoable", []);
    const last = made.pop();
    if (!last) return toast("There is nothing to undo here. Corrections lists the earlier ones.");
    try {
      await ask("/undo", new URLSearchParams({ batch: last.batch }));
    } catch (error) {
      if (!(error instanceof Failure && error.status === 400)) throw error;
      remember(made);
      return toast("That was already undone.");
    }
    remember(made);
    toast(`Undone: ${last.message}`);
    announce({ restored: last.photo });
  });
}

export function undoOne(correction) {
  return inTurn(async () => {
    await ask("/undo", new URLSearchParams({ correction }));
    toast("Undone");
    announce({});
  });
}
