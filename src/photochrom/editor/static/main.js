import { findAll, icon } from "./dom.js";
import { followAddress } from "./files.js";
import "./keys.js";
import "./scan.js";
import "./things.js";

for (const button of findAll("[data-icon]")) button.prepend(icon(button.dataset.icon ?? ""));
followAddress();
