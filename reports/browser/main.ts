/** The page reads without this script, which adds zoom, search and a few buttons. */

import { byId } from "./dom.js";
import { Explorer } from "./explorer.js";

const theme = byId("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

const copy = byId("copy");
copy.hidden = false;
copy.addEventListener("click", async () => {
  getSelection()?.selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent ?? "");
    copy.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    copy.textContent = "Selected";
  }
});

// An example that a link points at should not stay folded.
function unfold(): void {
  document.querySelector("details:target")?.setAttribute("open", "");
}
addEventListener("load", unfold);
addEventListener("hashchange", unfold);

const explorer = new Explorer(JSON.parse(byId("timeline-data").textContent ?? ""));
explorer.follow(location.hash);
addEventListener("hashchange", () => explorer.follow(location.hash));
addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLAnchorElement)) return;
  const { line } = target.dataset;
  if (line !== undefined) explorer.showLine(Number(line));
  // A second click on a link changes no hash.
  else if (target.hash === location.hash) explorer.follow(target.hash);
});
