// The Memory view: notes in, loops, search, and an object's neighbourhood.

import { api, on, part } from "./api.js";
import { $, ask, button, day, el, empty, faint, load, onSubmit, textBox, toast } from "./dom.js";
import { graph } from "./graph.js";
import { teach } from "./teaching.js";

const PAGE = 50;
let shownLoops = PAGE;
let findAgain = () => {};

export function refresh() {
  if ($("memory").hidden) return;
  const state = $("which").value;
  const more = button("Show more", () => ((shownLoops += PAGE), refresh()));
  const none = state === "open" ? "Nothing is open. Add a note about something that you have yet to do." : "Nothing has been closed yet.";
  return load($("loops"), () => api("GET", `loops?state=${state}`), ({ loops }) =>
    loops.length ? [...loops.slice(0, shownLoops).map(loopCard), loops.length > shownLoops && more] : empty(none));
}

const changed = () => Promise.all([refresh(), findAgain()]);

function loopCard(loop) {
  const action = loop.state === "open" ? "close" : "reopen";
  const decide = () => api("POST", `loops/${part(loop.id)}/${action}`).then(changed);
  return el("article", { class: "card", "data-id": loop.id },
    el("p", {}, loop.text),
    faint(loop.kind, day(loop.time), loop.heading, loop.places.length > 0 && `at the ${loop.places.join(" or ")}`),
    loop.closed_by && loop.closed_by.id !== loop.id && el("blockquote", {}, loop.closed_by.text),
    el("div", { class: "row" }, button(action === "close" ? "Close" : "Reopen", decide), button("Cues", () => setCues(loop)), teach(loop),
      mending({ id: loop.sources[0], text: loop.note }),
      loop.cues.map((cue) => button(cue, () => showObject(cue).then(() => $("found").scrollIntoView({ block: "nearest" })), "chip"))));
}

function setCues({ id, cues, places }) {
  const [things, where] = [cues, places].map((names) => el("input", { value: names.join(", ") }));
  const body = el("div", { class: "fields" }, el("label", {}, "When I see", things), el("label", {}, "When I am at", where), faint("Separate names with commas."));
  const save = () => api("PUT", `loops/${part(id)}`, { cues: things.value.split(","), places: where.value.split(",") });
  return ask("What should bring this up?", body, "Save", save).then(changed);
}

function entryCard(entry) {
  return el("article", { class: "card", "data-id": entry.id }, el("p", {}, entry.text), faint(day(entry.time), entry.speaker, entry.file),
    el("div", { class: "row" }, mending(entry)));
}

function mending({ id, text }) {
  const path = `entries/${part(id)}`;
  return [
    button("Correct", () => ask("Correct this note", textBox(text), "Save", (words) => api("PUT", path, { text: words })).then(changed)),
    button("Forget", () => forget(path, text)),
  ];
}

function forget(path, text) {
  return ask("Forget this note for good?", el("blockquote", {}, text), "Forget", async () => {
    const { left } = await api("DELETE", path);
    toast(`Forgotten. ${left}`.trim());
  }).then(changed);
}

function find(path, draw) {
  findAgain = (afresh) => load($("found"), () => api("GET", path), draw, afresh);
  return findAgain(true);
}

const search = (words) => find(`search?k=10&q=${part(words)}`, ({ hits, answer }) =>
  hits.length || answer ? [answer && el("p", { id: "answer", role: "status" }, answer), ...hits.map(entryCard)] : empty("Nothing was found."));

const showObject = (wanted) => find(`objects/${part(wanted)}`, ({ name, neighbours, entries }) =>
  entries.length ? [graph(name, neighbours, showObject), ...entries.map(entryCard)] : empty(`No note names “${wanted}”.`));

onSubmit($("note"), async ({ text }) => {
  const sent = text.value;
  toast("Reading the note…");
  const { added, closed } = await api("POST", "notes", { text: sent });
  if (text.value === sent) text.value = "";
  toast(added ? ["Remembered.", ...closed.map((loop) => `Closed: “${loop.text}”`)].join(" ") : "You noted that today already.");
  await changed();
});
// It is a text area so that a pasted list keeps its lines.
$("note").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.name === "text") (event.preventDefault(), $("note").requestSubmit());
});
onSubmit($("search"), ({ q }, pressed) => (pressed?.name === "graph" ? showObject : search)(q.value));
$("which").addEventListener("change", refresh);
$("found").append(empty("Search your notes, or see what an object is linked to."));
addEventListener("forgot", () => findAgain());
for (const kind of ["ready", "memory"]) on(kind, refresh);
