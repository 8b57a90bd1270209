// What is drawn over the photo: marks, hint points by source, notes and the selection.

import { find, input, make, shape } from "./dom.js";
import { onState, state } from "./store.js";
import { onView, toStage, view } from "./viewport.js";

/** @import { Instance, Mark, Point } from "./store.js" */

/**
 * What only this tab knows. `unsent` are marks on their way to the server.
 * @type {{
 *   picked: string | null, region: Point[] | null, outline: Point[][], unsent: Set<Mark>,
 *   instances: Instance[], instance: number | null,
 * }}
 */
export const local = {
  picked: null,
  region: null,
  outline: [],
  unsent: new Set(),
  instances: [],
  instance: null,
};

/** @param {Point[][]} paths */
const trace = (paths, end = "l0 0") =>
  paths.map((path) => `M${path.map(toStage).join("L")}${end}`).join("");

/** @param {Mark} mark @param {boolean} wet Whether its colour is not in the picture yet. */
function markShapes(mark, wet) {
  const d = trace(mark.paths);
  const width = 2 * mark.radius * view.scale;
  const rim = mark.id === local.picked ? "rim picked" : "rim";
  if (mark.kind === "hint") {
    const core = Math.min(Math.max(width, 8), 14);
    return [
      shape("path", { d, class: rim, "stroke-width": core + 4 }),
      shape("path", { d, class: "mark", stroke: mark.color, "stroke-width": core }),
    ];
  }
  if (mark.kind === "protect") {
    const visible =
      wet ||
      mark.id === local.picked ||
      ["protect", "erase", "move"].includes(find("#stage").dataset.tool ?? "");
    return visible ? [shape("path", { d, class: "protect", "stroke-width": width })] : [];
  }
  if (wet) return [shape("path", { d, stroke: mark.color, opacity: 0.6, "stroke-width": width })];
  return mark.id === local.picked ? [shape("path", { d, class: rim, "stroke-width": 3 })] : [];
}

/** @param {Instance} instance */
function instanceShapes({ name, box }) {
  const [[x, y], [right, bottom]] = [toStage([box[0], box[1]]), toStage([box[2], box[3]])];
  const label = shape("text", { x: x + 4, y: y + 14, class: "instance-name" });
  label.textContent = name;
  return [shape("rect", { x, y, width: right - x, height: bottom - y, class: "instance" }), label];
}

export function redraw() {
  if (!state) return;
  const unsent = [...local.unsent];
  const shapes = [];
  const showing = input("#show").checked;
  if (showing) {
    for (const { x, y, color, source } of state.hints) {
      const [left, top] = toStage([x + 0.5, y + 0.5]);
      const size = source === "text" ? 6 : 4.5;
      const box = { x: left - size / 2, y: top - size / 2, width: size, height: size };
      const transform = source === "text" ? `rotate(45 ${left} ${top})` : "";
      shapes.push(shape("rect", { ...box, transform, fill: color, class: `point ${source}` }));
    }
    const strokesOn = !state.off.includes("strokes");
    const settled = state.marks.filter(
      (mark) => (strokesOn || mark.kind === "protect") && !unsent.some(({ id }) => id === mark.id),
    );
    shapes.push(...settled.flatMap((mark) => markShapes(mark, false)));
  }
  if (find("#stage").dataset.tool === "things" && local.instance === null)
    shapes.push(...local.instances.flatMap(instanceShapes));
  find("#drawn").replaceChildren(...shapes);
  redrawLive();

  const flags = (showing ? state.notes : []).slice(0, 8).map(({ message, x, y }) => {
    const flag = make("div", { className: x === null ? "flag loose" : "flag" }, message);
    if (x !== null && y !== null)
      [flag.style.left, flag.style.top] = toStage([x, y]).map((value) => `${value}px`);
    return flag;
  });
  find("#flags").replaceChildren(...flags);
  find("#region").hidden = local.region === null;
  find("#picked").hidden = !state.marks.some(({ id }) => id === local.picked);
}

/** Only what changes while the pointer moves. */
export function redrawLive() {
  const selection = shape("path", { d: trace(local.outline, "Z"), class: "selection" });
  find("#live").replaceChildren(
    ...[...local.unsent].flatMap((mark) => markShapes(mark, true)),
    selection,
  );
}

export function deselect() {
  Object.assign(local, { picked: null, region: null, outline: [], instance: null });
  redraw();
}

let shown = "";
onState(({ id }) => {
  if (id !== shown) deselect();
  else redraw();
  shown = id;
});
onView.push(redraw);
find("#show").onchange = redraw;
