// What is drawn over the photo: outlines, the selection, and strokes whose colour has not come yet.

import { find, shape } from "./dom.js";
import { onState, state } from "./store.js";
import { onView, toStage, view } from "./viewport.js";

/**
 * @import { Point, Row } from "./store.js"
 * @typedef {{path: Point[], radius: number, color: string}} WetStroke
 * @typedef {{polygons: Point[][], color: string}} Tint
 */

/**
 * What only this tab knows. `picked` is a layer's id, and `outline` is that layer's.
 * `tint` is a click's outline in its plain colour, until the picture has the shaded one.
 * @type {{
 *   picked: string | null, outline: Point[][], hovered: Point[][], selection: Point[][],
 *   wet: Set<WetStroke>, tint: Tint | null,
 * }}
 */
export const local = {
  picked: null,
  outline: [],
  hovered: [],
  selection: [],
  wet: new Set(),
  tint: null,
};

/** @param {Point[][]} paths */
const trace = (paths, end = "Z") =>
  paths.map((path) => `M${path.map(toStage).join("L")}${end}`).join("");

/** The clicks and strokes that the Move tool can drag, from the top down. */
export const movable = () => state?.layers.filter(({ can_move, on }) => can_move && on) ?? [];

/** Where such a layer is held. @param {Row} layer */
export const handleOf = ({ marks }) => marks[Math.floor(marks.length / 2)];

export function redraw() {
  const picked = state?.layers.find(({ id }) => id === local.picked);
  const dots = (picked?.marks ?? []).map((point) => [point]);
  find("#drawn").replaceChildren(
    shape("path", { d: trace([...local.outline, ...local.hovered]), class: "shadow" }),
    shape("path", { d: trace(local.outline), class: "outline" }),
    shape("path", { d: trace(dots, "l0 0"), class: "marks" }),
    shape("path", { d: trace(local.hovered), class: "hovered" }),
    ...movable().map((layer) => {
      const [cx, cy] = toStage(handleOf(layer));
      return shape("circle", { cx, cy, r: 6, class: "handle", fill: layer.swatch ?? "#808080" });
    }),
  );
  find("#tint").classList.toggle("shown", local.tint !== null);
  find("#tint path").setAttribute("d", trace(local.tint?.polygons ?? []));
  find("#tint path").setAttribute("fill", local.tint?.color ?? "none");
  redrawLive();
}

/** Only what changes while the pointer moves. */
export function redrawLive() {
  const strokes = [...local.wet].map(({ path, radius, color }) =>
    shape("path", {
      d: trace([path], "l0 0"),
      class: "wet",
      stroke: color,
      "stroke-width": 2 * radius * view.scale,
    }),
  );
  const selection = shape("path", { d: trace(local.selection), class: "selection" });
  find("#live").replaceChildren(...strokes, selection);
}

/** @param {Point[][]} polygons */
export function select(polygons) {
  local.selection = polygons;
  find("#region").hidden = !polygons.length;
  redrawLive();
}

/** @param {Point[][]} polygons */
export function hover(polygons) {
  if (!polygons.length && !local.hovered.length) return;
  local.hovered = polygons;
  redraw();
}

/** @param {Tint | null} value */
export function tint(value) {
  local.tint = value;
  redraw();
}

onState((_, isNewPhoto) => {
  if (isNewPhoto) {
    Object.assign(local, { picked: null, outline: [], hovered: [], wet: new Set(), tint: null });
    select([]);
  }
  redraw();
});
onView.push(redraw);
