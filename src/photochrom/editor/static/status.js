// Progress for long work, and errors in plain words.

import { cornerButton, find, make } from "./dom.js";

const MOST_ERRORS = 4;
/** @type {string[]} */
const running = [];

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Errors stand one below another until they are dismissed. @param {unknown} error */
export function complain(error) {
  // A message that starts with a file's name keeps its case.
  const text = messageOf(error).replace(/^[a-z](?![^:]*\.\w+:)/, (first) => first.toUpperCase());
  const others = [...find("#errors").children].filter((other) => other.textContent !== text);
  const line = make("div", { role: "alert" }, text);
  line.append(cornerButton("Dismiss", () => line.remove()));
  find("#errors").replaceChildren(...others.slice(1 - MOST_ERRORS), line);
}

export const dismiss = () => find("#errors").replaceChildren();

/** While a model downloads, a status line says how far it is. @param {string} selector */
export function watchDownloads(selector) {
  const bar = /** @type {HTMLProgressElement} */ (find(`${selector} progress`));
  let watching = true;
  bar.removeAttribute("value");
  const timer = setInterval(async () => {
    const shares = await fetch("api/downloads").then(
      (answer) => answer.json(),
      () => ({}),
    );
    const [share] = Object.values(shares);
    if (typeof share !== "number" || !watching) return;
    find(`${selector} span`).textContent = "Downloading a model. This happens only once.";
    bar.value = share;
  }, 800);
  return () => {
    watching = false;
    clearInterval(timer);
  };
}

/** Shows `label` while `work` runs, and any error after it. @param {string} label @param {() => Promise<unknown>} work */
export async function busy(label, work) {
  const show = () => {
    find("#busy span").textContent = running[0] ?? "";
    find("#busy").hidden = !running.length;
  };
  running.push(label);
  show();
  const stop = watchDownloads("#busy");
  try {
    await work();
  } catch (error) {
    complain(error);
  } finally {
    stop();
    running.splice(running.indexOf(label), 1);
    show();
  }
}

export const isBusy = () => running.length > 0;
