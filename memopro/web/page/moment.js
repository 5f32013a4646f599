// One decision, explained.

import { el, faint } from "./dom.js";

export const clock = (t) => `${Math.floor(t / 60)}:${String(Math.floor(t % 60)).padStart(2, "0")}`;
export const tone = (moment) =>
  moment.outcome !== "silent" ? moment.outcome : moment.evidence || moment.refused_by ? "held" : "quiet";
export const verb = (moment) => ({ spoke: "Spoke", silent: "Kept quiet", failed: "Failed" })[moment.outcome];

export function explain(moment) {
  const looked = Object.keys(moment.scores).filter((name) => !moment.objects.includes(name));
  return [
    el("h2", {}, `${clock(moment.t)} · ${verb(moment)}`),
    moment.text && el("p", { class: "lead" }, moment.text),
    moment.place && faint(`Place: ${moment.place}`),
    el("h3", {}, "Saw"),
    el("p", {}, moment.objects.join(", ") || "Nothing that it was looking for."),
    looked.length > 0 && faint(`Also looked for: ${looked.join(", ")}`),
    el("h3", {}, "Recalled"),
    moment.evidence ? el("blockquote", {}, moment.evidence.text) : el("p", {}, "No open matter."),
    moment.hits.length > 0 && el("details", {}, el("summary", {}, `Notes that it read (${moment.hits.length})`),
      moment.hits.map((hit) => el("blockquote", {}, hit.text))),
    el("h3", {}, "Why"),
    el("p", { class: moment.outcome === "failed" ? "error" : "" }, moment.why),
    moment.draft && !moment.text && faint(`It would have said: ${moment.draft}`),
  ];
}
