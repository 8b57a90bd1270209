// The keyboard.

import { choosePaletteColor } from "./colors.js";
import { find, input, keyOf } from "./dom.js";
import { stepHovered } from "./hovering.js";
import { changePicked, deletePicked, pick } from "./layers.js";
import { undo } from "./models.js";
import { local, select } from "./overlay.js";
import { abandon, held, nudge, pointerPlace, press, showCursor } from "./pointer.js";
import { send, state } from "./store.js";
import { choose, TOOLS } from "./tools.js";
import { fit, pan, toggleCompare, zoom } from "./viewport.js";

/** @typedef {Record<string, (event: KeyboardEvent) => unknown>} Bindings */

/** The fields in which something was typed since they were entered, which have their own undo. */
const typedIn = new WeakSet();

/** @param {number} step */
function resizeBrush(step) {
  input("#size").stepUp(step);
  input("#size").dispatchEvent(new Event("input", { bubbles: true }));
  showCursor();
}

/** @param {number} x @param {number} y @returns {Bindings[string]} */
const arrow = (x, y) => (event) => {
  const step = event.shiftKey ? 2 : 16;
  return event.altKey ? pan(-x * 60, -y * 60) : nudge(x * step, y * step);
};

/** @param {number} grow */
const stepOutline = (grow) => stepHovered(grow) || changePicked({ grow });

/** @type {Bindings} */
const ON_STAGE = {
  arrowleft: arrow(-1, 0),
  arrowright: arrow(1, 0),
  arrowup: arrow(0, -1),
  arrowdown: arrow(0, 1),
  enter: (event) => press(event.shiftKey),
};
/** @type {Bindings} */
const WITH_CONTROL = {
  z: (event) => (event.shiftKey ? send({ do: "redo" }) : undo()),
  y: () => send({ do: "redo" }),
  s: () => find("#save").click(),
};
/** @type {Bindings} */
const ALONE = {
  ...Object.fromEntries(Object.entries(TOOLS).map(([name, { key }]) => [key, () => choose(name)])),
  ...Object.fromEntries([..."123456789"].map((key, n) => [key, () => choosePaletteColor(n)])),
  c: toggleCompare,
  h: () => (input("#hex").focus(), input("#hex").select()),
  w: () => find("#text").focus(),
  0: fit,
  "?": () => find("#keys").togglePopover(),
  "+": () => zoom(1.5, pointerPlace()),
  "=": () => zoom(1.5, pointerPlace()),
  "-": () => zoom(1 / 1.5),
  "[": () => resizeBrush(-4),
  "]": () => resizeBrush(4),
  ",": () => stepOutline(-1),
  ".": () => stepOutline(1),
  delete: deletePicked,
  backspace: deletePicked,
};

/** @param {HTMLElement} target @param {boolean} inField */
function escape(target, inField) {
  if (inField) find("#stage").focus();
  if (inField && !target.closest("#region")) return;
  if (abandon()) return;
  if (local.selection.length) select([]);
  else pick(null);
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (!state || target.closest("dialog") || event.isComposing) return;
  const [key, inField] = [keyOf(event), target.matches("input:not([type]), textarea")];
  if (key === "escape") return escape(target, inField);
  let action;
  // AltGr comes as Ctrl with Alt, and types the brackets on many layouts.
  if ((event.ctrlKey || event.metaKey) && !event.altKey) {
    if (key === "s" || !typedIn.has(target)) action = WITH_CONTROL[key];
  } else if (!inField && !target.matches("select")) {
    held.space ||= key === " ";
    const isPlain = !event.altKey || !/^\w$/.test(key);
    action = (target.id === "stage" && ON_STAGE[key]) || (isPlain && ALONE[key]);
  }
  if (!action) return;
  event.preventDefault();
  action(event);
});
addEventListener("input", ({ target }) => {
  if (target instanceof Element && target.matches("input:not([type]), textarea"))
    typedIn.add(target);
});
addEventListener("focusout", ({ target }) => target && typedIn.delete(target));
addEventListener("submit", () => document.activeElement && typedIn.delete(document.activeElement));
addEventListener("keyup", (event) => (held.space &&= event.key !== " "));
addEventListener("blur", () => (held.space = false));
