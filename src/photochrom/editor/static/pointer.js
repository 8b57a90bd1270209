// Mouse, pen, touch and the keyboard's pointer, turned into the tools' gestures.

import { find } from "./dom.js";
import { restAt } from "./hovering.js";
import { begin, brushRadius, drag, tool, TOOLS } from "./tools.js";
import { middle, pan, toPhoto, zoom } from "./viewport.js";

/** @import { Point } from "./store.js" */

/** For this long after a pen was seen, a touch is the hand that holds it. */
const PALM_MS = 1000;
const stage = find("#stage");
/** @type {Map<number, Point>} */
const pressed = new Map();
/** @type {ReturnType<typeof begin> | null} */
let gesture = null;
/** @type {Point | null} */
let cursor = null;
let penSeen = -Infinity;
export const held = { space: false };

export const pointerPlace = () => cursor ?? middle();

/** @param {MouseEvent} event @returns {Point} */
function placeOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** @param {Point | null} point */
export function showCursor(point = cursor) {
  cursor = point;
  const values = {
    cx: point?.[0] ?? 0,
    cy: point?.[1] ?? 0,
    r: point ? (tool.sized ? brushRadius() : 4) : 0,
  };
  for (const [name, value] of Object.entries(values))
    find("#cursor").setAttribute(name, String(value));
  if (!gesture) restAt(point && toPhoto(point), tool === TOOLS.hint);
}

/** Whether there was a gesture to give up. */
export function abandon() {
  const given = gesture;
  gesture = null;
  given?.cancel();
  return Boolean(given);
}

/** Presses the tool at the pointer, and with `hold` keeps it down until the next press. @param {boolean} hold */
export function press(hold) {
  const down = gesture ?? begin(toPhoto(pointerPlace()));
  gesture = hold && !gesture ? down : null;
  if (!gesture) down.end();
}

/** @param {number} x @param {number} y */
export function nudge(x, y) {
  const [left, top] = pointerPlace();
  /** @type {Point} */
  const next = [
    Math.min(Math.max(left + x, 4), stage.clientWidth - 4),
    Math.min(Math.max(top + y, 4), stage.clientHeight - 4),
  ];
  showCursor(next);
  gesture?.move(toPhoto(next));
}

/** @param {PointerEvent} event */
function isPalm(event) {
  if (event.pointerType === "pen") penSeen = event.timeStamp;
  return event.pointerType === "touch" && event.timeStamp - penSeen < PALM_MS;
}

stage.addEventListener("pointerdown", (event) => {
  if (event.target !== stage || event.button > 1 || isPalm(event)) return;
  if (event.pointerType === "pen") pressed.clear(); // the palm may have come down first
  abandon();
  stage.focus({ preventScroll: true });
  stage.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, placeOf(event));
  if (pressed.size > 1) return; // a second finger makes it a pinch
  const start =
    held.space || event.button === 1 ? drag : event.altKey ? TOOLS.pick.start : tool.start;
  gesture = begin(toPhoto(placeOf(event)), start);
});

stage.addEventListener("pointermove", (event) => {
  if (isPalm(event)) return;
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
  if (isPalm(event)) abandon();
  gesture?.end();
  gesture = null;
});
stage.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId) && abandon());
stage.addEventListener(
  "pointerleave",
  (event) => event.pointerType === "touch" || showCursor(null),
);
stage.addEventListener(
  "focus",
  () => stage.matches(":focus-visible") && showCursor(pointerPlace()),
);
stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
  },
  { passive: false },
);
