// Mouse, pen, touch and keys, turned into the tools' gestures.

import { suggestAt } from "./colors.js";
import { find, input } from "./dom.js";
import { deselect, local, redraw } from "./overlay.js";
import { send, state } from "./store.js";
import { begin, brushRadius, choose, deletePicked, drag, tool, TOOLS } from "./tools.js";
import { fit, middle, pan, toggleCompare, toPhoto, zoom } from "./viewport.js";

/** @import { Point } from "./store.js" */

const stage = find("#stage");
/** @type {Map<number, Point>} */
const pressed = new Map();
/** @type {ReturnType<typeof begin> | null} */
let gesture = null;
/** @type {Point | null} */
let cursor = null;
let spaceHeld = false;

/** @param {MouseEvent} event @returns {Point} */
function placeOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** @param {Point | null} point */
function showCursor(point) {
  cursor = point;
  const values = {
    cx: point?.[0] ?? 0,
    cy: point?.[1] ?? 0,
    r: point ? (tool.sized ? brushRadius() : 3) : 0,
  };
  for (const [name, value] of Object.entries(values))
    find("#cursor").setAttribute(name, String(value));
  suggestAt(point && !gesture ? toPhoto(point) : null);
}

function abandon() {
  if (gesture) local.unsent.clear();
  gesture = null;
  redraw();
}

stage.addEventListener("pointerdown", (event) => {
  if (event.target !== stage || event.button > 1) return;
  stage.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, placeOf(event));
  if (pressed.size > 1) return abandon(); // a second finger makes it a pinch
  const start =
    spaceHeld || event.button === 1 ? drag : event.altKey ? TOOLS.pick.start : tool.start;
  gesture = begin(toPhoto(placeOf(event)), start);
});

stage.addEventListener("pointermove", (event) => {
  const [now, before] = [placeOf(event), pressed.get(event.pointerId)];
  showCursor(event.target === stage ? now : null);
  if (!before) return;
  pressed.set(event.pointerId, now);
  const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
  if (!other) return gesture?.move(toPhoto(now));
  const [was, is] = [before, now].map(([x, y]) => Math.hypot(x - other[0], y - other[1]));
  pan((now[0] - before[0]) / 2, (now[1] - before[1]) / 2);
  zoom(is / Math.max(was, 1), [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
});

stage.addEventListener("pointerup", (event) => {
  if (!pressed.delete(event.pointerId)) return;
  gesture?.end();
  gesture = null;
  suggestAt(toPhoto(placeOf(event)));
});

stage.addEventListener("pointercancel", (event) => {
  pressed.delete(event.pointerId);
  abandon();
});

stage.addEventListener(
  "pointerleave",
  (event) => event.pointerType === "mouse" && showCursor(null),
);

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
  },
  { passive: false },
);

/** @param {number} step */
function resizeBrush(step) {
  input("#size").stepUp(step);
  input("#size").dispatchEvent(new Event("input"));
  showCursor(cursor);
}

/** Enter presses the tool at the pointer; Shift+Enter holds it down until the next Enter. @param {boolean} hold */
function press(hold) {
  const held = gesture ?? begin(toPhoto(cursor ?? middle()));
  gesture = hold && !gesture ? held : null;
  if (!gesture) held.end();
}

/** @param {number} x @param {number} y @returns {(event: KeyboardEvent) => void} */
const nudge = (x, y) => (event) => {
  const [left, top] = cursor ?? middle();
  const step = event.shiftKey ? 2 : 16;
  if (event.altKey) return pan(-x * 60, -y * 60);
  /** @type {Point} */
  const next = [left + x * step, top + y * step];
  showCursor(next);
  gesture?.move(toPhoto(next));
};

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const ON_STAGE = {
  arrowleft: nudge(-1, 0),
  arrowright: nudge(1, 0),
  arrowup: nudge(0, -1),
  arrowdown: nudge(0, 1),
  enter: (event) => press(event.shiftKey),
};
/** @type {Record<string, (event: KeyboardEvent) => void>} */
const WITH_CONTROL = {
  z: (event) => send({ do: event.shiftKey ? "redo" : "undo" }),
  y: () => send({ do: "redo" }),
  s: () => find("#save").click(),
};
/** @type {Record<string, (event: KeyboardEvent) => void>} */
const ALONE = {
  ...Object.fromEntries(Object.entries(TOOLS).map(([name, { key }]) => [key, () => choose(name)])),
  c: toggleCompare,
  0: fit,
  "+": () => zoom(1.5, cursor ?? middle()),
  "=": () => zoom(1.5, cursor ?? middle()),
  "-": () => zoom(1 / 1.5),
  "[": () => resizeBrush(-4),
  "]": () => resizeBrush(4),
  delete: deletePicked,
  backspace: deletePicked,
  escape() {
    abandon();
    deselect();
  },
};

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (!state || target.matches("input:not([type]), select, dialog *")) return;
  const key = event.key.toLowerCase();
  spaceHeld ||= key === " ";
  const plain = (target === stage && ON_STAGE[key]) || (!event.altKey && ALONE[key]);
  const action = event.ctrlKey || event.metaKey ? WITH_CONTROL[key] : plain;
  if (!action) return;
  if (key !== "escape") event.preventDefault();
  action(event);
});
addEventListener("keyup", (event) => (spaceHeld &&= event.key !== " "));
addEventListener("blur", () => (spaceHeld = false));
