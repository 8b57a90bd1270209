// Getting photos in and out, and the list of recent work. The address names the open photo.

import { confirmed, cornerButton, find, findAll, input, make } from "./dom.js";
import { addReferences } from "./panel.js";
import { complain, dismiss } from "./status.js";
import { about, inTurn, json, onState, request, show, state } from "./store.js";

/** @param {string} path @param {Blob} [body] */
function openAt(path, body) {
  inTurn("Colouring your photo…", async () => {
    const opened = await json(path, { method: "POST", body });
    history.pushState(null, "", `#${opened.id}`);
    show(opened);
  });
}

/** @param {File[]} files */
function open(files) {
  if (files.length) dismiss();
  for (const file of files) openAt(`photos?${new URLSearchParams({ name: file.name })}`, file);
}

/** @param {{id: string, name: string, page: number, changed: number, problem: string | null}} entry */
function recentTile({ id, name, page, changed, problem }) {
  const src = `api/photos/${id}/thumbnail?changed=${changed}`;
  const date = new Date(changed * 1000).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const link = make(
    "a",
    { href: `#${id}`, title: name },
    make("img", { src, alt: "", loading: "lazy" }),
    name,
    make("small", {}, page ? `Page ${page + 1}, ${date}` : date),
  );
  async function remove() {
    if (
      !(await confirmed(
        `Delete your work on “${name}”? The original file stays where it is.`,
        "Delete",
      ))
    )
      return;
    inTurn("Deleting…", () => request(`photos/${id}`, { method: "DELETE" }));
    followAddress();
  }
  return make(
    "li",
    {},
    problem ? make("p", { className: "problem" }, problem) : link,
    cornerButton(`Remove ${name}`, remove),
  );
}

export function followAddress() {
  inTurn("Opening…", async () => {
    const id = encodeURIComponent(location.hash.slice(1));
    const opened = id ? await json(`photos/${id}`).catch(complain) : null;
    show(opened ?? null);
    if (opened) return;
    document.title = "Photochrom";
    const recent = await json("photos");
    find("#recent ul").replaceChildren(...recent.map(recentTile));
    find("#recent").hidden = !recent.length;
  });
}

/** @param {string} format */
function download(format) {
  const split = input("#split").checked && format !== "photochrom";
  const path = about(`export/${format}`, { strip_private: input("#private").checked, split });
  const stem = state?.stem;
  inTurn("Preparing the full-size file…", async () => {
    const answer = await request(path);
    const ending = answer.headers.get("Content-Disposition")?.match(/\.(\w+)"?$/)?.[1];
    const href = URL.createObjectURL(await answer.blob());
    make("a", {
      href,
      download: `${stem}${format === "photochrom" ? "" : "-color"}.${ending}`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

onState(({ name, page, pages, transparent }, isNewPhoto) => {
  if (!isNewPhoto) return;
  document.title = `${name} – Photochrom`;
  find("#name").textContent = name;
  find("#page").hidden = pages === 1;
  find("#page").replaceChildren(
    ...Array.from(
      { length: pages },
      (_, n) => new Option(`Page ${n + 1} of ${pages}`, String(n), false, n === page),
    ),
  );
  input("[data-format=jpg]").disabled = transparent;
  find("[data-format=jpg] span").textContent = transparent
    ? "Cannot hold this photo’s transparency"
    : "For sharing and printing";
});

find("#open").onclick = find("#pick").onclick = () => find("#file").click();
input("#file").onchange = () => {
  open([...(input("#file").files ?? [])]);
  input("#file").value = "";
};
find("#sample").onclick = async () =>
  open([new File([await (await fetch("sample.jpg")).blob()], "sample.jpg")]);
find("#page").onchange = () => openAt(about(`pages/${input("#page").value}`));
find("#save").onclick = () => download("photochrom");
for (const button of findAll("[data-format]")) {
  button.onclick = () => {
    find("#formats").hidePopover();
    download(button.dataset.format ?? "");
  };
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const files = [...(event.dataTransfer?.files ?? [])];
  if (event.target instanceof Element && event.target.closest("aside")) addReferences(files);
  else open(files);
});
addEventListener("paste", (event) => open([...(event.clipboardData?.files ?? [])]));
addEventListener("hashchange", () => {
  dismiss();
  followAddress();
});
