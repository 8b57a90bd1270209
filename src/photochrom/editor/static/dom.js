// Small helpers for the page. Text always goes in as text, never as markup.

/** @type {Record<string, string>} */
const ICONS = {
  open: "M3 18V6h6l2 2.5h10V18z",
  undo: "M8 5 3 10l5 5M3 10h11a5 5 0 0 1 0 10h-3",
  redo: "m16 5 5 5-5 5m5-5H10a5 5 0 0 0 0 10h3",
  compare: "M12 2v20M8 5H3v14h5m8-14h5v14h-5",
  save: "M4 4h13l3 3v13H4zm4 0v5h7V4M8 20v-6h8v6",
  export: "M12 3v12m-5-5 5 5 5-5M4 17v4h16v-4",
  dice: "M4 4h16v16H4zm4.5 4.5h.1m6.9 0h.1M12 12h.1m-3.6 3.5h.1m6.9 0h.1",
  close: "m6 6 12 12M18 6 6 18",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  hint: "M12 3s6.5 7 6.5 11.5a6.5 6.5 0 0 1-13 0C5.5 10 12 3 12 3z",
  exact: "M20 4c-2 0-8 6-10 9l2 2c3-2 8-9 8-11zM8.5 15C5 15 7 19 3 20c4 1 8 0 7.5-3.5",
  protect: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6z",
  erase: "m14 4 6 6-10 10H7l-4-4zM8 10.5l5.5 6M10 20h10",
  pick: "m13 6 5 5m-3.5-3.5 3-3a1.8 1.8 0 0 1 2.5 2.5l-3 3-9 9-4 1 1-4z",
  box: "M4 8V4h4m3 0h2m3 0h4v4m0 3v2m0 3v4h-4m-3 0h-2m-3 0H4v-4m0-3v-2",
  lasso: "M6 14.5C1 10 6 4 13 4s10 6 5 10c-3 2.5-8 2.5-11 1-3 3 2 2 0 6",
  add: "M12 3a9 9 0 1 0 .1 0zm0 5v8m-4-4h8",
  take: "M12 3a9 9 0 1 0 .1 0zm-4 9h8",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4m0 4h.1",
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3m12-6 3 3-3 3",
};

/** @param {string} selector @param {ParentNode} [within] */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return /** @type {HTMLElement} */ (element);
}

/** @param {string} selector @param {ParentNode} [within] */
export const input = (selector, within) => /** @type {HTMLInputElement} */ (find(selector, within));

/** @param {string} selector */
export const findAll = (selector) =>
  /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} name */
export function icon(name) {
  const picture = shape("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" });
  picture.append(shape("path", { d: ICONS[name] }));
  return picture;
}

/** @param {string} label @param {() => void} onclick */
export const cornerButton = (label, onclick) =>
  make(
    "button",
    { className: "icon corner", ariaLabel: label, title: label, onclick },
    icon("close"),
  );

/**
 * @param {string} question @param {string} verb
 * @param {((name: string) => string) | null} check Says what is wrong with a typed name.
 * @returns {Promise<boolean>}
 */
function showDialog(question, verb, check, value = "") {
  const dialog = /** @type {HTMLDialogElement} */ (find("#ask"));
  const field = Object.assign(input("#ask input"), { hidden: !check, disabled: !check, value });
  const validate = () =>
    field.setCustomValidity(
      field.value.trim() ? (check?.(field.value.trim()) ?? "") : "Type a name.",
    );
  field.oninput = validate;
  validate();
  find("#ask span").textContent = question;
  find("#ask .primary").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  if (check) field.select();
  else find("#ask .cancel").focus();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** @param {string} question @param {string} verb */
export const confirmed = (question, verb) => showDialog(question, verb, null);

/** Resolves to "" for Cancel. @param {string} question @param {string} verb @param {(name: string) => string} check */
export const askName = async (question, verb, check = () => "", value = "") =>
  (await showDialog(question, verb, check, value)) ? input("#ask input").value.trim() : "";

/** Runs one call at a time, and of those that come meanwhile only the last. */
export function latestOnly() {
  /** @type {(() => Promise<unknown>) | null} */
  let next = null;
  let running = false;
  return async (/** @type {() => Promise<unknown>} */ work) => {
    next = work;
    if (running) return;
    running = true;
    try {
      while (next) {
        const now = next;
        next = null;
        await now();
      }
    } finally {
      running = false;
    }
  };
}

/** The colour of a picture under a point of the window, or null. @param {HTMLImageElement} image @param {number} x @param {number} y */
export function colorAt(image, x, y) {
  const box = image.getBoundingClientRect();
  const [across, down] = [(x - box.left) / box.width, (y - box.top) / box.height];
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (!context || !(across >= 0 && across < 1 && down >= 0 && down < 1)) return null;
  context.drawImage(
    image,
    -Math.floor(across * image.naturalWidth),
    -Math.floor(down * image.naturalHeight),
  );
  const channels = [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  return `#${channels.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** @type {Record<string, string>} */
const PUNCTUATION = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: "." };

/** On a layout without Latin letters, a key counts as what it is on a US keyboard. @param {KeyboardEvent} event */
export function keyOf({ key, code }) {
  if (/^[ -~]+$/.test(key)) return key.toLowerCase();
  return PUNCTUATION[code] ?? code.replace(/^(Key|Digit)/, "").toLowerCase();
}
