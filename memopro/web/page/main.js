import { listen } from "./api.js";
import { $ } from "./dom.js";
import * as inbox from "./inbox.js";
import * as listening from "./listening.js";
import * as memory from "./memory.js";
import * as notebook from "./notebook.js";
import * as watch from "./watch.js";

const views = { watch, listen: listening, inbox, memory, notebook };

function show(event) {
  const [wanted, ...rest] = location.hash.slice(1).split("/");
  const chosen = Object.hasOwn(views, wanted) ? wanted : "watch";
  for (const name of Object.keys(views)) {
    $(name).hidden = name !== chosen;
    const link = document.querySelector(`nav a[href="#${name}"]`);
    if (name === chosen) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  const heading = $(chosen).querySelector("h1");
  document.title = `${heading.textContent} · memopro`;
  if (event) heading.focus();
  else scrollTo(0, 0);
  views[chosen].refresh(rest.join("/"));
}

// A browser would leave the page to show a file that is dropped on it, and so end the camera's watch.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
// A view that is hidden is not kept up to date, but must not keep a forgotten note.
addEventListener("forgot", () => {
  for (const id of ["loops", "pages", "sheet", "refusals"]) $(id).replaceChildren();
  if (!$("toast").textContent.startsWith("Forgotten")) $("toast").textContent = "";
  for (const view of [inbox, memory, notebook]) view.refresh();
});
addEventListener("hashchange", show);
show();
listen();
