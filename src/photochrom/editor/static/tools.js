// What each tool does with a press, a drag and a release, in the photo's pixels.

import { currentColor, setColor } from "./colors.js";
import { find, findAll, icon, input, make } from "./dom.js";
import { pressAt, restAt, restingOutline, shownAt } from "./hovering.js";
import { pick } from "./layers.js";
import { sendWhenReady, sendWords } from "./models.js";
import { handleOf, local, movable, redrawLive, select, tint } from "./overlay.js";
import { complain } from "./status.js";
import { about, inTurn, json, posting, send, state } from "./store.js";
import { isOnPhoto, pan, pictureShown, view } from "./viewport.js";

/**
 * @import { WetStroke } from "./overlay.js"
 * @import { Point, Row } from "./store.js"
 * @typedef {{move?: (point: Point) => void, end?: () => void, cancel?: () => void}} Gesture
 * @typedef {{label: string, key: string, tip: string, sized?: boolean, start: (point: Point) => Gesture}} Tool
 */

/** In the stage's pixels. */
const HANDLE_REACH = 12;
/** In the stage's pixels, so that zooming in makes the brush finer. */
export const brushRadius = () => input("#size").valueAsNumber / 2;
/** In the stage's pixels. @param {Point} a @param {Point} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) * view.scale;
/** @param {number} value */
const rounded = (value) => Math.round(value * 100) / 100;
/** @param {WetStroke} stroke */
const dry = (stroke) => local.wet.delete(stroke) && redrawLive();

/**
 * A stroke shows as wet paint until the picture has it.
 * @param {() => string} color @param {(stroke: {path: Point[], radius: number}) => Promise<unknown>} finish
 * @returns {Tool["start"]}
 */
const brush = (color, finish) => (point) => {
  const path = [point];
  const radius = rounded((tool.sized ? brushRadius() : 5) / view.scale);
  const wet = { path, radius, color: color() };
  local.wet.add(wet);
  return {
    move: (next) => distance(next, path[path.length - 1]) > 2 && path.push(next),
    async end() {
      await finish({ path: path.map(([x, y]) => [rounded(x), rounded(y)]), radius });
      await pictureShown();
      dry(wet);
    },
    cancel: () => dry(wet),
  };
};

/** @param {Point} point */
const layerAt = ([x, y]) => json(about("layer", { x, y })).catch(() => null);

/** Paint under protection does not show, which would look like a fault. @param {Point} point */
async function warnIfProtected(point) {
  const protecting = state?.layers.filter(({ kind }) => kind === "protect") ?? [];
  const top = protecting.length ? await layerAt(point) : null;
  if (protecting.some(({ id }) => id === top))
    complain("that spot is protected. Switch its Protected layer off to see the colour.");
}

/** @param {{path: Point[]}} stroke */
async function click({ path }) {
  const isClick = path.every((point) => distance(point, path[0]) < 5);
  if (!path.some(isOnPhoto)) return;
  const place = isClick ? shownAt(path[0]) : { path };
  const [color, outline] = [currentColor(), isClick ? restingOutline() : null];
  let isShown = false;
  restAt(null);
  outline?.then((polygons) => isShown || tint({ polygons, color }));
  await sendWhenReady("segmenter", { do: "click", ...place, color });
  await pictureShown();
  isShown = true;
  tint(null);
  warnIfProtected(path[0]);
}

/** @param {{path: Point[], radius: number}} stroke */
async function paint(stroke) {
  await send({ do: "paint", ...stroke, color: currentColor() });
  warnIfProtected(stroke.path[0]);
}

/** @param {boolean} adds @returns {(stroke: {path: Point[], radius: number}) => Promise<unknown>} */
const correct = (adds) => async (stroke) => {
  if (local.selection.length) {
    const trimmed = () =>
      json(about("selection"), posting({ ...stroke, adds, area: local.selection }));
    return inTurn("Selecting…", async () => select(await trimmed()));
  }
  if (local.picked) return send({ do: "mask", id: local.picked, ...stroke, adds });
  complain("pick a layer in the list first, or make a selection.");
};

/** @param {(path: Point[]) => Point[]} toPolygon @returns {Tool["start"]} */
const selecting = (toPolygon) => (point) => {
  const path = [point];
  select([]);
  pick(null);
  return {
    move(next) {
      path.push([rounded(next[0]), rounded(next[1])]);
      local.selection = [toPolygon(path)];
    },
    end: () => select(path.some((spot) => distance(spot, point) > 4) ? [toPolygon(path)] : []),
    cancel: () => select([]),
  };
};

/** @param {Point[]} path @returns {Point[]} */
function corners(path) {
  const [[left, top], [right, bottom]] = [path[0], path[path.length - 1]];
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/** @type {Tool["start"]} */
export const drag = (point) => ({
  move: (next) => pan((next[0] - point[0]) * view.scale, (next[1] - point[1]) * view.scale),
});

/**
 * Moves a click or a stroke by its handle. Let go beside the photo, it stays where it was.
 * @param {Row} layer @param {Point} from @returns {Gesture}
 */
function dragHandle({ id, marks, swatch }, from) {
  const wet = { path: marks, radius: 6 / view.scale, color: swatch ?? "#808080" };
  let to = from;
  pick(id);
  return {
    move(next) {
      to = next;
      wet.path = marks.map(([x, y]) => [
        rounded(x + to[0] - from[0]),
        rounded(y + to[1] - from[1]),
      ]);
      local.wet.add(wet);
    },
    async end() {
      if (isOnPhoto(to) && distance(to, from) > 3)
        await sendWhenReady("segmenter", { do: "layer", id, path: wet.path });
      await pictureShown();
      dry(wet);
    },
    cancel: () => dry(wet),
  };
}

/** @type {Tool["start"]} */
function moveOrPick(point) {
  const held = movable().find((layer) => distance(handleOf(layer), point) < HANDLE_REACH);
  if (held) return dragHandle(held, point);
  let moved = false;
  return {
    move(next) {
      moved ||= distance(next, point) > 3;
      if (moved) drag(point).move?.(next);
    },
    end: async () => moved || pick(await layerAt(point)),
  };
}

/** @type {Tool["start"]} */
const takeColor = (point) => ({
  end() {
    if (!isOnPhoto(point)) return;
    const [x, y] = point;
    inTurn("Taking the colour…", async () => setColor(await json(about("color", { x, y }))));
    if (tool === TOOLS.pick) choose(lastBrush);
  },
});

/** @type {Record<string, Tool>} */
export const TOOLS = {
  hint: {
    label: "Colour",
    key: "b",
    start: (point) => (pressAt(point), brush(currentColor, click)(point)),
    tip: "Click a thing, or stroke across several. Keys , and . make the outline smaller or larger.",
  },
  exact: {
    label: "Exact",
    key: "x",
    sized: true,
    start: brush(currentColor, paint),
    tip: "Paints only where the brush touches. Alt-click takes a colour, and Space-drag pans.",
  },
  protect: {
    label: "Protect",
    key: "p",
    sized: true,
    start: brush(
      () => "#7fc4ff",
      (stroke) => send({ do: "paint", ...stroke }),
    ),
    tip: "Brush over what should keep the photo’s own colour.",
  },
  erase: {
    label: "Eraser",
    key: "e",
    sized: true,
    start: brush(
      () => "#ffffff",
      (stroke) => send({ do: "erase", ...stroke }, "Erasing…"),
    ),
    tip: "Rubs what it touches out of every layer, down to the automatic colour.",
  },
  add: {
    label: "Add",
    key: "a",
    sized: true,
    start: brush(() => "#e8b04b", correct(true)),
    tip: "Adds to the mask of the picked layer, or to the selection.",
  },
  take: {
    label: "Take",
    key: "s",
    sized: true,
    start: brush(() => "#000000", correct(false)),
    tip: "Takes from the mask of the picked layer, or from the selection.",
  },
  box: {
    label: "Box",
    key: "m",
    start: selecting(corners),
    tip: "Drag a box around what should change. Add and Take trim it.",
  },
  lasso: {
    label: "Lasso",
    key: "l",
    start: selecting((path) => path),
    tip: "Draw around what should change. Add and Take trim it.",
  },
  pick: {
    label: "Dropper",
    key: "i",
    start: takeColor,
    tip: "Click the photo or a reference to take its colour. Alt-click does so with any tool.",
  },
  move: {
    label: "Move",
    key: "v",
    start: moveOrPick,
    tip: "Drag the photo, or the dot of a click. Click to pick the layer there.",
  },
};
export let tool = TOOLS.hint;
let lastBrush = "hint";

/** @param {string} name */
export function choose(name) {
  tool = TOOLS[name];
  if (name === "hint" || name === "exact") lastBrush = name;
  find("#stage").dataset.tool = name;
  find("#tip").textContent = tool.tip;
  find("#size-row").classList.toggle("unused", !tool.sized);
  for (const button of findAll("#tools button"))
    button.ariaPressed = String(button.dataset.tool === name);
  restAt(null);
}

/** @param {Point} point @param {Tool["start"]} start @returns {Required<Gesture>} */
export function begin(point, start = tool.start) {
  if ([TOOLS.hint, TOOLS.exact, TOOLS.protect].some((one) => one.start === start)) select([]);
  const { move, end, cancel } = start(point);
  redrawLive();
  return {
    move(next) {
      move?.(next);
      redrawLive();
    },
    end: () => end?.(),
    cancel: () => cancel?.(),
  };
}

for (const [name, { label, key }] of Object.entries(TOOLS)) {
  const button = make(
    "button",
    { title: `${label} (${key.toUpperCase()})`, onclick: () => choose(name) },
    icon(name),
    label,
  );
  button.dataset.tool = name;
  find("#tools").append(button);
}
find("#region-fill").onclick = () =>
  send({ do: "region", area: local.selection, color: currentColor() });
find("#region-roll").onclick = () => send({ do: "region", area: local.selection });
find("#region-close").onclick = () => select([]);
find("#region").onsubmit = (event) => {
  event.preventDefault();
  sendWords({ do: "words", area: local.selection, text: input("#region-text").value });
};
choose("hint");
