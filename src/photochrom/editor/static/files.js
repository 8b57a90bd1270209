// Getting photos in and out, and the list of recent work. The address names the open photo.

import { ask, cornerButton, find, findAll, input, make } from "./dom.js";
import { addReferences } from "./panel.js";
import { dismiss } from "./status.js";
import { about, inTurn, json, onState, request, show, state } from "./store.js";

/** @param {string} path @param {Blob} [body] */
function openAt(path, body) {
  dismiss();
  inTurn("Colouring your photo…", async () => {
    const opened = await json(path, { method: "POST", body });
    history.pushState(null, "", `#${opened.id}`);
    show(opened);
  });
}

/** @param {File} file */
const open = (file) => openAt(`photos?${new URLSearchParams({ name: file.name })}`, file);

/** @param {{id: string, name: string}} entry */
function recentTile({ id, name }) {
  const image = make("img", { src: `api/photos/${id}/thumbnail`, alt: "", loading: "lazy" });
  async function remove() {
    if (
      !(await ask(`Delete your work on “${name}”? The original file stays where it is.`, "Delete"))
    )
      return;
    inTurn("Deleting…", () => request(`photos/${id}`, { method: "DELETE" }));
    followAddress();
  }
  return make(
    "li",
    {},
    make("a", { href: `#${id}`, title: name }, image, name),
    cornerButton(`Remove ${name}`, remove),
  );
}

export function followAddress() {
  inTurn("Opening…", async () => {
    const id = encodeURIComponent(location.hash.slice(1));
    if (id) return show(await json(`photos/${id}`));
    show(null);
    document.title = "Photochrom";
    const recent = await json("photos");
    find("#recent ul").replaceChildren(...recent.map(recentTile));
    find("#recent").hidden = !recent.length;
  });
}

/** @param {string} format */
function download(format) {
  inTurn("Preparing the full-size file…", async () => {
    const answer = await request(about(`export/${format}`));
    const ending = answer.headers.get("Content-Disposition")?.match(/\.(\w+)"?$/)?.[1];
    const stem = state?.name.replace(/\.[^.]*$/, "");
    const href = URL.createObjectURL(await answer.blob());
    make("a", {
      href,
      download: `${stem}${format === "photochrom" ? "" : "-color"}.${ending}`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

onState(({ name, page, pages, transparent }) => {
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
});

find("#open").onclick = find("#pick").onclick = () => find("#file").click();
input("#file").onchange = () => {
  for (const file of input("#file").files ?? []) open(file);
  input("#file").value = "";
};
find("#sample").onclick = async () =>
  open(new File([await (await fetch("sample.jpg")).blob()], "sample.jpg"));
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
  else files.forEach(open);
});
addEventListener("paste", (event) => [...(event.clipboardData?.files ?? [])].forEach(open));
addEventListener("hashchange", followAddress);
