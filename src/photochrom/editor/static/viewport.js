// Zoom and pan, and the pictures on the stage: the whole photo, and a sharp part when zoomed in.

import { find, latestOnly } from "./dom.js";
import { complain } from "./status.js";
import { about, onState, request, state } from "./store.js";

/** @import { Point } from "./store.js" */

const MOST_ZOOM = 40;
const WHOLE_PIXELS = 1_200_000;
/** Of the picture while a slider is dragged. */
const TRIAL_PIXELS = 400_000;
const stage = find("#stage");
const divider = find("#divider");
/** The stage shows the photo's pixel (x, y) at (left + x * scale, top + y * scale). */
export const view = { left: 0, top: 0, scale: 1 };
/** @type {(() => void)[]} */
export const onView = [];
let fitted = true;
let timer = 0;
let divide = 50;
/** The values of a slider that is being dragged. @type {Record<string, unknown> | null} */
let trial = null;
/** @type {Promise<unknown>} */
let loading = Promise.resolve();
const inOrder = latestOnly();

/** @param {Point} point @returns {Point} */
export const toStage = ([x, y]) => [view.left + x * view.scale, view.top + y * view.scale];
/** @param {Point} point @returns {Point} */
export const toPhoto = ([x, y]) => [(x - view.left) / view.scale, (y - view.top) / view.scale];
/** @returns {Point} */
export const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/** @param {Point} point */
export const isOnPhoto = ([x, y]) =>
  state !== null && x >= 0 && y >= 0 && x < state.width && y < state.height;

/** One picture on the stage. A newer load cancels an older one. */
class Picture {
  /** @param {string} selector */
  constructor(selector) {
    this.image = /** @type {HTMLImageElement} */ (find(selector));
    this.box = [0, 0, 0, 0];
    this.path = "";
    this.loading = new AbortController();
    this.loaded = Promise.resolve();
  }

  /** @param {string} path @param {number[]} box */
  load(path, box) {
    if (path !== this.path) this.loaded = this.fetch(path, box);
    return this.loaded;
  }

  /** @param {string} path @param {number[]} box */
  async fetch(path, box) {
    this.loading.abort();
    const { signal } = (this.loading = new AbortController());
    this.path = path;
    try {
      const next = Object.assign(new Image(), {
        className: this.image.className,
        alt: this.image.alt,
      });
      next.src = URL.createObjectURL(await (await request(path, { signal })).blob());
      await next.decode();
      URL.revokeObjectURL(signal.aborted ? next.src : this.image.src);
      if (signal.aborted) return;
      this.image.replaceWith(next);
      [this.image, this.box] = [next, box];
      next.dataset.path = path;
      this.place();
    } catch (error) {
      if (signal.aborted) return;
      this.path = "";
      complain(error);
    }
  }

  clear() {
    this.loading.abort();
    this.path = "";
    this.image.hidden = true;
  }

  place() {
    const [left, top, right, bottom] = this.box;
    const [x, y] = toStage([left, top]);
    const [width, height] = [(right - left) * view.scale, (bottom - top) * view.scale];
    Object.assign(this.image.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
  }
}

const sides = ["#after", "#before"].map((side) => ({
  original: side === "#before",
  whole: new Picture(`${side} .whole`),
  detail: new Picture(`${side} .detail`),
}));
const pictures = sides.flatMap((side) => [side.whole, side.detail]);

/** The photo as large as it fits the stage, and when zoomed in the part that shows, first. */
async function loadSide(/** @type {(typeof sides)[0]} */ { original, whole, detail }) {
  if (!state || (original && find("#before").hidden)) return;
  const { width, height, revision } = state;
  const [left, top] = toPhoto([0, 0]).map((value) => Math.max(Math.floor(value), 0));
  const [right, bottom] = toPhoto([stage.clientWidth, stage.clientHeight]);
  const box = [left, top, Math.min(Math.ceil(right), width), Math.min(Math.ceil(bottom), height)];
  const density = (/** @type {number} */ scale) => Math.min((scale * devicePixelRatio) ** 2, 1);
  const most = trial && !original ? TRIAL_PIXELS : 9e6;
  const all = Math.min(Math.ceil(width * height * density(fittingScale())), WHOLE_PIXELS);
  const part = Math.ceil((box[2] - left) * (box[3] - top) * density(view.scale));
  const isCloser =
    density(view.scale) * width * height > 1.1 * all || view.scale > 1.1 * fittingScale();
  const query = original ? { original } : { revision, ...trial };
  const wholePath = about("picture", { ...query, pixels: Math.min(all, most) });
  if (isCloser && box[2] > left && box[3] > top) {
    await detail.load(about("picture", { ...query, box, pixels: Math.min(part, most) }), box);
    if (trial || state?.revision !== revision) return;
  } else detail.clear();
  await whole.load(wholePath, [0, 0, width, height]);
}

function loadPictures() {
  return (loading = Promise.all(sides.map(loadSide)));
}

/** Resolves when the stage shows the latest state. */
export async function pictureShown() {
  await null; // every listener hears of a new state first
  for (let awaited; awaited !== loading;) await (awaited = loading);
}

/** Shows what some values would give, or with null the saved work again. @param {Record<string, unknown> | null} values */
export function tryOut(values) {
  trial = values;
  inOrder(loadPictures);
}

function moved() {
  for (const picture of pictures) picture.place();
  stage.classList.toggle("pixels", view.scale >= 3);
  find("#zoom-fit").textContent = `${Math.round(view.scale * 100)}%`;
  for (const listener of onView) listener();
  clearTimeout(timer);
  timer = setTimeout(loadPictures, 90);
}

const fittingScale = () =>
  state
    ? Math.min(
        (stage.clientWidth - 40) / state.width,
        (stage.clientHeight - 64) / state.height,
        MOST_ZOOM,
      )
    : 1;

export function fit() {
  if (!state || !stage.clientWidth) return;
  view.scale = fittingScale();
  view.left = middle()[0] - (state.width * view.scale) / 2;
  view.top = middle()[1] - 16 - (state.height * view.scale) / 2;
  fitted = true;
  moved();
}

/** Some of the photo always stays in view. @param {number} x @param {number} y */
export function pan(x, y) {
  if (!state) return;
  view.left = Math.min(
    Math.max(view.left + x, 60 - state.width * view.scale),
    stage.clientWidth - 60,
  );
  view.top = Math.min(
    Math.max(view.top + y, 60 - state.height * view.scale),
    stage.clientHeight - 60,
  );
  fitted = false;
  moved();
}

/** @param {number} factor @param {Point} at */
export function zoom(factor, at = middle()) {
  const held = toPhoto(at);
  view.scale = Math.min(Math.max(view.scale * factor, Math.min(fittingScale(), 1) / 2), MOST_ZOOM);
  const [x, y] = toStage(held);
  pan(at[0] - x, at[1] - y);
}

/** @param {number} percent */
function divideAt(percent) {
  divide = Math.min(Math.max(percent, 0), 100);
  stage.style.setProperty("--divide", `${divide}%`);
  divider.ariaValueNow = String(Math.round(divide));
}

export function toggleCompare() {
  const on = Boolean(find("#before").hidden);
  find("#before").hidden = divider.hidden = !on;
  find("#compare").ariaPressed = String(on);
  divideAt(divide);
  loadPictures();
}

onState((_, isNewPhoto) => {
  if (isNewPhoto) {
    for (const picture of pictures) picture.clear();
    fit();
  }
  if (!trial) loadPictures();
});
new ResizeObserver(() => (fitted ? fit() : moved())).observe(stage);
find("#compare").onclick = toggleCompare;
divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
divider.addEventListener("pointermove", (event) => {
  const { left, width } = stage.getBoundingClientRect();
  if (divider.hasPointerCapture(event.pointerId)) divideAt((100 * (event.clientX - left)) / width);
});
divider.addEventListener("keydown", ({ key }) =>
  divideAt(divide + ({ ArrowLeft: -2, ArrowRight: 2, Home: -100, End: 100 }[key] ?? 0)),
);
find("#zoom-in").onclick = () => zoom(1.5);
find("#zoom-out").onclick = () => zoom(1 / 1.5);
find("#zoom-fit").onclick = fit;
