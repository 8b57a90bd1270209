// Where the pointer rests: what a click would take, and the colours that are likely there.

import { currentColor, showSuggestions } from "./colors.js";
import { latestOnly } from "./dom.js";
import { isReady } from "./models.js";
import { hover } from "./overlay.js";
import { isBusy } from "./status.js";
import { about, json } from "./store.js";
import { isOnPhoto, view } from "./viewport.js";

/** @import { Point } from "./store.js" */

const REST_MS = 120;
const NEAR = 6;
const inOrder = latestOnly();
/**
 * `step` is how many sizes the outline is above the one that a click means, and `level` its rank.
 * @type {{point: Point | null, outlined: boolean, step: number, level: number, polygons?: Promise<Point[][]>}}
 */
let rest = { point: null, outlined: false, step: 0, level: 0 };
let timer = 0;

/** @param {Point} point @returns {Point} */
const pixelOf = ([x, y]) => [Math.floor(x), Math.floor(y)];
/** @param {Point} point */
const isNear = (point) => {
  const [x, y] = pixelOf(point);
  return rest.point && Math.hypot(x - rest.point[0], y - rest.point[1]) * view.scale < NEAR;
};

async function ask() {
  const now = rest;
  if (!now.point) return;
  if (isBusy() || (now.outlined && !isReady("segmenter"))) return restart();
  const [x, y] = now.point;
  const colors = await json(about("suggestions", { x, y })).catch(() => null);
  if (colors && now === rest) showSuggestions(colors);
  if (now.outlined && now === rest) await askOutline();
}

async function askOutline() {
  const now = rest;
  if (!now.point) return;
  const [x, y] = now.point;
  const query = { x, y, step: now.step, color: currentColor() };
  const asked = json(about("object", query)).catch(() => null);
  now.polygons = asked.then((choice) => choice?.polygons ?? []);
  const choice = await asked;
  if (!choice || now !== rest) return;
  Object.assign(now, { level: choice.level, step: choice.level - choice.meant });
  hover(choice.polygons);
}

function restart() {
  clearTimeout(timer);
  timer = setTimeout(() => inOrder(ask), REST_MS);
}

/** @param {Point | null} point In the photo's pixels. @param {boolean} outlined */
export function restAt(point, outlined = false) {
  if (point && isNear(point) && outlined === rest.outlined) return;
  rest = { point: point && isOnPhoto(point) ? pixelOf(point) : null, outlined, step: 0, level: 0 };
  hover([]);
  restart();
}

/** A press is most often a click, so the server starts on it before the release. @param {Point} point */
export function pressAt(point) {
  restAt(point, true);
  clearTimeout(timer);
  if (isReady("segmenter") && !isBusy()) inOrder(askOutline);
}

/** Whether there was an outline under the pointer to change. @param {number} by */
export function stepHovered(by) {
  if (!rest.point || !rest.outlined) return false;
  rest = { ...rest, step: rest.step + by, polygons: undefined };
  inOrder(ask);
  return true;
}

/** The outline at the resting place, or none if it has not been asked for. */
export const restingOutline = () => rest.polygons ?? Promise.resolve([]);

/** A click near the resting place takes just the outline that is shown. @param {Point} point */
export function shownAt(point) {
  if (!rest.point || !isNear(point)) return { path: [pixelOf(point)] };
  return { path: [rest.point], level: rest.step ? rest.level : null };
}
