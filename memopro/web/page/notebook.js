// The Notebook view: the wiki and every other page, to read, edit and roll back.

import { api, on, part } from "./api.js";
import { $, ask, button, el, empty, faint, load, minute, textBox, toast } from "./dom.js";

const GROUPS = { wiki: "Wiki", notes: "Notes", archive: "Archive" };
const route = (page) => page.split("/").map(part).join("/");
let current = "";

export function refresh(wanted) {
  if ($("notebook").hidden) return;
  const isOther = typeof wanted === "string" && decodeURIComponent(wanted || "MEMORY.md") !== current;
  if (isOther) current = decodeURIComponent(wanted || "MEMORY.md");
  load($("pages"), () => api("GET", "pages"), ({ pages }) => (pages.length ? listing(pages) : empty("There are no pages yet.")));
  return load($("sheet"), () => api("GET", `pages/${route(current)}`), sheet, isOther);
}

function listing(pages) {
  const groups = new Map();
  for (const { page, scope, section } of pages) {
    const title = [scope !== "user" && scope, GROUPS[section] ?? "Overview"].filter(Boolean).join(" · ");
    groups.set(title, [...(groups.get(title) ?? []), page]);
  }
  const item = (page) => el("li", {}, el("a", { href: `#notebook/${route(page)}`, ...(page === current && { "aria-current": "page" }) },
    page.split("/").at(-1).replace(/\.md$/i, "")));
  return [...groups].map(([title, names]) =>
    el("details", names.includes(current) || names.length <= 12 ? { open: "" } : {},
      el("summary", {}, `${title} (${names.length})`), el("ul", { class: "plain" }, names.map(item))));
}

function sheet({ page, text, version, fault, tree, history }) {
  const edit = () => ask(page, textBox(text, 16), "Save", (words) => api("PUT", `pages/${route(page)}`, { text: words, version }));
  const undo = ({ id }) => api("POST", `changes/${id}/undo`).then(({ change }) => (toast("Undone.", false, () => undo({ id: change })), refresh()));
  return el("article", { class: "card" },
    el("div", { class: "row spread" }, faint(page), button("Edit", () => edit().then(refresh))),
    fault && el("p", { class: "error" }, fault),
    el("div", { class: "prose" }, tree.map(build)),
    el("details", {}, el("summary", {}, "History"), el("ul", { class: "plain" }, history.map((change) =>
      el("li", { class: "row spread" }, faint(minute(change.time), change.author, change.message), change.undone_by ? faint("undone") : page !== "LOOPS.md" && button("Undo", () => undo(change)))))));
}

function build(node) {
  if (typeof node === "string") return node;
  const link = node.page ? { href: `#notebook/${route(node.page)}` } : node.url ? { href: node.url, rel: "noreferrer", target: "_blank" } : {};
  return el(node.tag === "h1" ? "h2" : node.tag, link, node.children.map(build));
}

for (const kind of ["ready", "memory"]) on(kind, refresh);
