// How the scan is read: inverted, levelled, restored, print by print. A line over the photo offers
// whichever of these it seems to need.

import { find, findAll, input, make } from "./dom.js";
import { onState, send } from "./store.js";

/**
 * @import { Command, State } from "./store.js"
 * @typedef {[text: string, ...choices: [label: string, command: Command][]]} Offer
 */

const COLORIZE = { do: "variant", number: 1 };
let dismissed = "";

/** @param {State} state @returns {Offer | null} */
function offerFor({ scan, chosen, layers }) {
  if (scan.condition === "negative")
    return ["This looks like a negative.", ["Invert it", { do: "treat", negative: true }]];
  if (layers.some(({ kind }) => kind !== "page") || scan.restore) return null;
  if (chosen === 0 && scan.condition === "faded")
    return [
      "These colours look faded.",
      ["Restore them", { do: "treat", restore: true }],
      ["Colorize it anew", COLORIZE],
    ];
  if (chosen === 0 && scan.condition !== "gray")
    return [
      "This photo has colours of its own, so it opened as it is.",
      ["Colorize it anyway", COLORIZE],
    ];
  if (!scan.prints) return null;
  return [
    scan.prints > 1
      ? `Each of ${scan.prints} prints is coloured on its own.`
      : "The print is coloured, and what surrounds it is left alone.",
    ["Treat as one picture", { do: "treat", whole: true }],
  ];
}

/** @param {Command} command */
const ask = (command) => send(command, "Colouring your photo…");

/** @param {Offer | null} offer */
function showOffer(offer) {
  const [text, ...choices] = offer ?? [""];
  find("#offer").hidden = !text || text === dismissed;
  if (find("#offer span").textContent === text) return;
  find("#offer span").textContent = text;
  find("#offer .row").replaceChildren(
    ...choices.map(([label, command]) => make("button", { onclick: () => ask(command) }, label)),
  );
}

onState((state, isNewPhoto) => {
  const { scan } = state;
  if (isNewPhoto) dismissed = "";
  showOffer(offerFor(state));
  for (const box of findAll("#scan-panel input"))
    box.checked = Boolean(scan[/** @type {keyof typeof scan} */ (box.name)]);
  find("#restore-row").hidden = !scan.restore && !scan.has_color;
  find("#include-row").hidden = scan.restore || !(scan.include_color || scan.kept_prints);
  find("#split-row").hidden = !scan.prints;
  input("#split").checked &&= scan.prints > 0;
});

for (const box of findAll("#scan-panel input"))
  box.onchange = () => ask({ do: "treat", [box.name]: box.checked });
find("#offer .icon").onclick = () => {
  dismissed = find("#offer span").textContent;
  find("#offer").hidden = true;
};
