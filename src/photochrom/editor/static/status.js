// Progress for long work, and errors in plain words.

import { find } from "./dom.js";

const bar = /** @type {HTMLProgressElement} */ (find("#busy progress"));
let running = 0;

/** @param {unknown} error */
export function complain(error) {
  const message = error instanceof Error ? error.message : String(error);
  find("#error span").textContent = message.charAt(0).toUpperCase() + message.slice(1);
  find("#error").hidden = false;
}

export function dismiss() {
  find("#error").hidden = true;
}

async function showDownloads() {
  const shares = await fetch("api/downloads").then(
    (answer) => answer.json(),
    () => ({}),
  );
  const [share] = Object.values(shares);
  if (typeof share !== "number") return;
  find("#busy span").textContent = "Downloading a model. This happens only once.";
  bar.value = share;
}

/** Shows `label` while `work` runs, and any error after it. @param {string} label @param {() => Promise<unknown>} work */
export async function busy(label, work) {
  running += 1;
  find("#busy span").textContent = label;
  bar.removeAttribute("value");
  find("#busy").hidden = false;
  const timer = setInterval(showDownloads, 800);
  try {
    await work();
  } catch (error) {
    complain(error);
  } finally {
    clearInterval(timer);
    running -= 1;
    find("#busy").hidden = running === 0;
  }
}

export const isBusy = () => running > 0;

find("#error button").onclick = dismiss;
