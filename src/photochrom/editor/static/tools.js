// What each tool does with a press, a drag and a release, in the photo's pixels.

import { currentColor, setColor } from "./colors.js";
import { find, findAll, icon, input, make } from "./dom.js";
import { deselect, local, redraw, redrawLive } from "./overlay.js";
import { about, inTurn, json, onState, send, state } from "./store.js";
import { pan, shownColor, toStage, view } from "./viewport.js";

/**
 * @import { Instance, Mark, Point } from "./store.js"
 * @typedef {{move?: (point: Point) => void, end?: () => void}} Gesture
 * @typedef {{label: string, key: string, tip: string, sized?: boolean, start: (point: Point) => Gesture}} Tool
 */

/** In the stage's pixels, so that zooming in makes the brush finer. */
export const brushRadius = () => input("#size").valueAsNumber / 2;
/** @param {Point} a @param {Point} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {Mark[]} put @param {string[]} remove */
async function commit(put, remove = []) {
  await send({ do: "marks", put, delete: remove });
  for (const mark of put) local.unsent.delete(mark);
  redraw();
}

/** @param {string} kind @returns {Tool["start"]} */
const brush = (kind) => (point) => {
  const path = [point];
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const mark = {
    id,
    kind,
    paths: [path],
    radius: brushRadius() / view.scale,
    color: currentColor(),
  };
  local.unsent.add(mark);
  return {
    move: (next) => distance(next, path[path.length - 1]) * view.scale > 2 && path.push(next),
    end: () => commit([mark]),
  };
};

/** A path with no gap wider than `step`. @param {Point[]} path @param {number} step */
function filledIn(path, step) {
  return path.flatMap((point, index) => {
    const from = path[index - 1] ?? point;
    const count = Math.min(Math.max(Math.ceil(distance(from, point) / step), 1), 200);
    return Array.from({ length: count }, (_, n) => {
      const share = (n + 1) / count;
      return /** @type {Point} */ ([
        from[0] + (point[0] - from[0]) * share,
        from[1] + (point[1] - from[1]) * share,
      ]);
    });
  });
}

/** @param {Mark} mark */
const reachOf = (mark) => (mark.kind === "hint" ? 8 / view.scale : mark.radius);
const visibleMarks = () =>
  (state?.marks ?? []).filter(({ kind }) => kind === "protect" || !state?.off.includes("strokes"));

/** @type {Tool["start"]} */
function erase(point) {
  /** @type {Map<string, Mark>} */
  const changed = new Map();
  let last = point;
  /** @param {Point} next */
  function move(next) {
    const radius = brushRadius() / view.scale;
    const swept = filledIn([last, next], radius);
    for (const whole of visibleMarks()) {
      const mark = changed.get(whole.id) ?? { ...whole };
      const reach = radius + reachOf(mark);
      let touched = false;
      const pieces = mark.paths.flatMap((path) => {
        /** @type {Point[][]} */
        const runs = [[]];
        for (const spot of filledIn(path, reach / 2)) {
          if (swept.some((at) => distance(at, spot) < reach)) runs.push([]);
          else runs[runs.length - 1].push(spot);
        }
        touched ||= runs.length > 1;
        return runs.length > 1 ? runs.filter((run) => run.length) : [path];
      });
      if (!touched) continue;
      changed.set(mark.id, Object.assign(mark, { paths: pieces }));
      local.unsent.add(mark);
      redraw();
    }
    last = next;
  }
  move(point);
  return {
    move,
    end() {
      const marks = [...changed.values()];
      const gone = marks.filter(({ paths }) => !paths.length);
      for (const mark of gone) local.unsent.delete(mark);
      if (marks.length)
        commit(
          marks.filter(({ paths }) => paths.length),
          gone.map(({ id }) => id),
        );
    },
  };
}

/** @param {(path: Point[]) => Point[]} toPolygon @returns {Tool["start"]} */
const select = (toPolygon) => (point) => {
  const path = [point];
  return {
    move(next) {
      path.push(next);
      local.outline = [toPolygon(path)];
    },
    end() {
      if (!path.some((spot) => distance(spot, point) * view.scale > 4)) return deselect();
      local.region = toPolygon(path);
      redraw();
    },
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
const selectObject = (point) => ({
  end: () =>
    inTurn("Finding the object…", async () => {
      const outline = await json(about("object", { x: point[0], y: point[1] }));
      if (!outline.length) throw new Error("no object stands out there; try the box or the lasso.");
      Object.assign(local, { outline, region: [point] });
      redraw();
    }),
});

let listed = "";
/** Fetches the open photo's objects once, when their tool is in hand. */
function listInstances() {
  const id = state?.id;
  if (!id || id === listed) return;
  [listed, local.instances] = ["", []];
  if (tool !== TOOLS.things) return;
  inTurn("Finding the objects…", async () => {
    if (state?.id !== id || id === listed) return;
    local.instances = await json(about("instances"));
    listed = id;
    redraw();
    if (!local.instances.length)
      throw new Error("no objects were found; try the box or the lasso.");
  });
}

/** @param {Instance} instance */
const areaOf = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);

/** @type {Tool["start"]} */
const selectInstance = ([x, y]) => ({
  end: () =>
    inTurn("Outlining the object…", async () => {
      const [smallest] = local.instances
        .filter(({ box }) => box[0] <= x && x < box[2] && box[1] <= y && y < box[3])
        .sort((a, b) => areaOf(a) - areaOf(b));
      if (!smallest) return;
      const instance = local.instances.indexOf(smallest);
      const outline = await json(about(`instances/${instance}`));
      Object.assign(local, { outline, region: [[x, y]], instance });
      redraw();
    }),
});

/** @type {Tool["start"]} */
export const drag = (point) => ({
  move: (next) => pan((next[0] - point[0]) * view.scale, (next[1] - point[1]) * view.scale),
});

/** @type {Tool["start"]} */
function moveMark(point) {
  const under = visibleMarks().findLast((mark) =>
    mark.paths.some((path) =>
      filledIn(path, reachOf(mark)).some(
        (spot) => distance(spot, point) < reachOf(mark) + 4 / view.scale,
      ),
    ),
  );
  if (!under) return drag(point);
  local.picked = under.id;
  const mark = { ...under };
  return {
    move(next) {
      if (!local.unsent.has(mark) && distance(next, point) * view.scale < 3) return;
      mark.paths = under.paths.map((path) =>
        path.map(([x, y]) => [x + next[0] - point[0], y + next[1] - point[1]]),
      );
      local.unsent.add(mark);
      redraw();
    },
    end: () => (local.unsent.has(mark) ? commit([mark]) : redraw()),
  };
}

/** @type {Tool["start"]} */
const pick = (point) => ({
  end() {
    setColor(shownColor(toStage(point)) ?? currentColor());
    choose(lastBrush);
  },
});

/** @type {Record<string, Tool>} */
export const TOOLS = {
  hint: {
    label: "Colour",
    key: "b",
    sized: true,
    start: brush("hint"),
    tip: "Click or stroke an object, and the colour spreads over it.",
  },
  exact: {
    label: "Exact",
    key: "x",
    sized: true,
    start: brush("exact"),
    tip: "Paints only where the brush touches. Zoom in for eyes and lips.",
  },
  protect: {
    label: "Protect",
    key: "p",
    sized: true,
    start: brush("protect"),
    tip: "Brush over what should keep the photo’s own colour.",
  },
  erase: {
    label: "Eraser",
    key: "e",
    sized: true,
    start: erase,
    tip: "Rub out clicks and strokes.",
  },
  pick: {
    label: "Dropper",
    key: "i",
    start: pick,
    tip: "Click the photo or a reference to take its colour.",
  },
  object: { label: "Object", key: "o", start: selectObject, tip: "Click an object to select it." },
  things: {
    label: "Things",
    key: "t",
    start: selectInstance,
    tip: "Click one of the things that were found, then describe or recolour it.",
  },
  box: {
    label: "Box",
    key: "m",
    start: select(corners),
    tip: "Drag a box around what should change.",
  },
  lasso: {
    label: "Lasso",
    key: "l",
    start: select((path) => path),
    tip: "Draw around what should change.",
  },
  move: {
    label: "Move",
    key: "v",
    start: moveMark,
    tip: "Drag the photo, or drag a hint to move it. Click a hint to change or delete it.",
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
  for (const button of findAll("#tools button"))
    button.ariaPressed = String(button.dataset.tool === name);
  listInstances();
  redraw();
}

/** @param {Point} point @param {Tool["start"]} start @returns {Required<Gesture>} */
export function begin(point, start = tool.start) {
  if (start !== drag && start !== pick) deselect();
  const { move, end } = start(point);
  redrawLive();
  return {
    move(next) {
      move?.(next);
      redrawLive();
    },
    end: () => end?.(),
  };
}

export function deletePicked() {
  if (local.picked) commit([], [local.picked]);
}

/** @param {string} text */
const recolor = (text) =>
  send({ do: "recolor", region: local.region, instance: local.instance, text });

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
find("#region-fill").onclick = () => recolor(currentColor());
find("#region-roll").onclick = () => recolor("");
find("#region-close").onclick = deselect;
find("#region").onsubmit = (event) => {
  event.preventDefault();
  recolor(input("#region-text").value);
};
find("#picked-delete").onclick = deletePicked;
find("#picked-color").onclick = () => {
  const mark = state?.marks.find(({ id }) => id === local.picked);
  if (mark) commit([{ ...mark, color: currentColor() }]);
};
onState(listInstances);
choose("hint");
