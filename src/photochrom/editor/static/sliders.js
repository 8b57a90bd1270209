// Sliders and colour pickers show their effect while they move, and are saved when they are let go.

import { sendAtOnce } from "./store.js";
import { tryOut } from "./viewport.js";

/** @import { Command } from "./store.js" */

/** Those that are ahead of the server, with how often each has moved. @type {Map<HTMLInputElement, number>} */
const moving = new Map();
let moves = 0;

/** @param {HTMLInputElement} slider */
export function showValue(slider) {
  const label = slider.nextElementSibling;
  if (label instanceof HTMLSpanElement) label.textContent = slider.value;
}

/** @param {HTMLInputElement} slider @param {number} saved */
export function showSlider(slider, saved) {
  slider.defaultValue = String(saved);
  if (!moving.has(slider)) slider.valueAsNumber = saved;
  showValue(slider);
}

/**
 * @param {HTMLInputElement} slider @param {string} name Of the value, in the command and the preview's query.
 * @param {Command} command @param {Command} query
 */
export function bindSlider(slider, name, command, query = {}) {
  function release() {
    moving.delete(slider);
    showSlider(slider, Number(slider.defaultValue));
    tryOut(null);
  }
  slider.oninput = () => {
    moving.set(slider, ++moves);
    showValue(slider);
    tryOut({ ...query, [name]: slider.value });
  };
  slider.onchange = async () => {
    const move = moving.get(slider);
    await sendAtOnce({ ...command, [name]: slider.valueAsNumber });
    if (moving.get(slider) === move) release();
  };
  // A slider that is let go where it started sends no change.
  slider.onpointerup = () => slider.valueAsNumber === Number(slider.defaultValue) && release();
}

/** @param {HTMLInputElement} swatch @param {string} saved */
export function showSwatch(swatch, saved) {
  swatch.defaultValue = saved;
  if (!moving.has(swatch)) swatch.value = saved;
}

/** @param {HTMLInputElement} swatch @param {Command} command @param {Command} query */
export function bindSwatch(swatch, command, query) {
  function release() {
    if (!moving.delete(swatch)) return;
    swatch.value = swatch.defaultValue;
    tryOut(null);
  }
  swatch.oninput = () => {
    moving.set(swatch, ++moves);
    // A picker that is cancelled goes back to its first colour, and sends no change.
    if (swatch.value === swatch.defaultValue) release();
    else tryOut({ ...query, color: swatch.value });
  };
  swatch.onchange = async () => {
    const move = moving.get(swatch);
    await sendAtOnce({ ...command, color: swatch.value });
    if (moving.get(swatch) === move) release();
  };
}
