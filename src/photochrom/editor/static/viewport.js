// Zoom and pan, and the pictures on the stage: the whole photo, and a sharp part when zoomed in.

import { colorAt, find, findAll, input } from "./dom.js";
import { complain } from "./status.js";
import { about, onState, request, state } from "./store.js";

/** @import { Point } from "./store.js" */

const MOST_ZOOM = 40;
const WHOLE_PIXELS = 1_200_000;
const stage = find("#stage");
/** The stage shows the photo's pixel (x, y) at (left + x * scale, top + y * scale). */
export const view = { left: 0, top: 0, scale: 1 };
/** @type {(() => void)[]} */
export const onView = [];
let fitted = true;
let shown = "";
let timer = 0;

/** @param {Point} point @returns {Point} */
export const toStage = ([x, y]) => [view.left + x * view.scale, view.top + y * view.scale];
/** @param {Point} point @returns {Point} */
export const toPhoto = ([x, y]) => [(x - view.left) / view.scale, (y - view.top) / view.scale];
/** @returns {Point} */
export const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/** One picture on the stage. A newer load cancels an older one. */
class Picture {
  /** @param {string} selector */
  constructor(selector) {
    this.image = /** @type {HTMLImageElement} */ (find(selector));
    this.box = [0, 0, 0, 0];
    this.path = "";
    this.loading = new AbortController();
  }

  /** @param {string} path @param {number[]} box */
  async load(path, box) {
    if (path === this.path) return;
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

function loadPictures() {
  if (!state) return;
  const { width, height, revision } = state;
  const [left, top] = toPhoto([0, 0]).map((value) => Math.max(Math.floor(value), 0));
  const [right, bottom] = toPhoto([stage.clientWidth, stage.clientHeight]);
  const box = [left, top, Math.min(Math.ceil(right), width), Math.min(Math.ceil(bottom), height)];
  const density = (view.scale * devicePixelRatio) ** 2;
  const pixels = Math.ceil(
    Math.min((box[2] - left) * (box[3] - top) * Math.min(density, 1) + 1, 9e6),
  );
  const closer =
    density * width * height > 1.1 * Math.min(WHOLE_PIXELS, width * height) &&
    box[2] > left &&
    box[3] > top;
  for (const { original, whole, detail } of sides) {
    if (original && find("#before").hidden) continue;
    const query = original ? { original } : { revision };
    if (closer) detail.load(about("picture", { ...query, box, pixels }), box);
    else detail.clear();
    whole.load(about("picture", { ...query, pixels: WHOLE_PIXELS }), [0, 0, width, height]);
  }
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

/** The colour that the stage shows at a point. @param {Point} point */
export function shownColor([x, y]) {
  const { left, top } = stage.getBoundingClientRect();
  const images = findAll("#after img:not([hidden])").reverse();
  return images
    .map((image) => colorAt(/** @type {any} */ (image), left + x, top + y))
    .find(Boolean);
}

function divide() {
  stage.style.setProperty("--divide", `${input("#divider").value}%`);
}

export function toggleCompare() {
  const on = Boolean(find("#before").hidden);
  find("#before").hidden = find("#divider").hidden = !on;
  find("#compare").ariaPressed = String(on);
  divide();
  loadPictures();
}

onState(({ id }) => {
  if (id !== shown) {
    shown = id;
    for (const picture of pictures) picture.clear();
    fit();
  }
  loadPictures();
});
new ResizeObserver(() => (fitted ? fit() : moved())).observe(stage);
find("#compare").onclick = toggleCompare;
find("#divider").oninput = divide;
find("#zoom-in").onclick = () => zoom(1.5);
find("#zoom-out").onclick = () => zoom(1 / 1.5);
find("#zoom-fit").onclick = fit;
