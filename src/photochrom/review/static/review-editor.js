// Added to the editor's page when a review opens a picture in it: the ways back to the grid.

import { find, make } from "./dom.js";
import { allSaved } from "./models.js";
import { inTurn, json, onState, posting, state } from "./store.js";

const asked = new URLSearchParams(location.search);
const opened = location.hash.slice(1);
const grid = `./#${new URLSearchParams(asked.get("back") ?? "")}`;

async function keep() {
  await allSaved();
  inTurn("Writing the picture…", async () => {
    const fix = { document: opened, variant: Number(asked.get("variant")) || null };
    await json(`review/pictures/${encodeURIComponent(asked.get("key") ?? "")}/fix`, posting(fix));
    location.replace(grid);
  });
}

async function leave() {
  await allSaved();
  location.replace(grid);
}

const save = make(
  "button",
  { className: "primary editing", title: "Replace the output, and approve it", onclick: keep },
  "Save to the batch",
);
const back = make("button", { title: "Leave the output as it is", onclick: leave }, "Back");
find("#export").classList.remove("primary");
find("header").append(save);
find("#open").hidden = true;
find("#open").before(back);
find(".brand").setAttribute("href", grid);
// Another photo can still be dropped on the page, and must not take this one's place.
onState(() => (save.hidden = state?.id !== opened));
