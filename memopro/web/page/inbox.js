// The Inbox view: each proposal with its sources and its buttons.

import { api, on, part } from "./api.js";
import { $, ask, button, day, el, empty, faint, fill, load, minute, onSubmit, textBox, toast } from "./dom.js";

const ORIGINS = { sight: "Seen", deadline: "Falling due", change: "Changed" };
const SNOOZES = { 1: "An hour", 4: "Four hours", 24: "A day", 168: "A week", 720: "A month" };
const TOLD = {
  done: "Done. Its loop is closed.",
  reject: "Rejected. It will come back only if you note something new.",
  restore: "It is waiting again.",
};

let canRun = false;

export function refresh() {
  if ($("held").open) load($("refusals"), () => api("GET", "refusals"), ({ refusals }) => refusals.length ? refusals.map(refusal) : empty("Nothing has been held back."));
  return load($("proposals"), () => api("GET", "inbox?all=true"), ({ proposals, muted, can_run }) => {
    canRun = can_run;
    const waiting = proposals.filter(({ state }) => state === "waiting");
    const answered = proposals.filter(({ state }) => state !== "waiting");
    Object.assign($("waiting"), { textContent: waiting.length, hidden: !waiting.length });
    fill($("answered"), answered.length ? answered.map(card) : empty("You have answered nothing yet."));
    fill($("muted"), muted.map((name) => button(`Unmute ${name}`, () => api("DELETE", `muted/${part(name)}`).then(refresh), "chip")));
    return waiting.length ? waiting.map(card) : empty("Nothing is waiting. Silence is the usual state.");
  });
}

function card(proposal) {
  const { state, times, until } = proposal;
  return el("article", { class: "card", "data-id": proposal.id },
    el("p", { class: "lead" }, proposal.text),
    faint(`${ORIGINS[proposal.origin]}: ${proposal.object}`, minute(proposal.time), times > 1 && `raised ${times} times`,
      state === "snoozed" ? `snoozed until ${minute(until)}` : state !== "waiting" && state),
    proposal.entries.map((source) => el("blockquote", {}, source.text, faint(`Your note of ${day(source.time)}`))),
    proposal.outcome && [el("h3", {}, "Outcome"), el("blockquote", {}, proposal.outcome)],
    el("div", { class: "row" }, buttons(proposal)));
}

function buttons({ id, text, state }) {
  const post = (action, body) => api("POST", `inbox/${id}/${action}`, body);
  const restore = () => post("restore").then(() => toast(TOLD.restore)).finally(refresh);
  const answer = (label, action) => button(label, () => post(action).then(() => toast(TOLD[action], false, action !== "restore" && restore)).finally(refresh), "");
  const run = () => (toast("The assistant is on it…"), post("run")).then(({ outcome }) => toast(outcome)).finally(refresh);
  if (state !== "waiting") return [state === "accepted" && answer("Done", "done"), answer("Restore", "restore")];
  const lengths = () => el("select", { "aria-labelledby": "question" },
    Object.entries(SNOOZES).map(([value, label]) => el("option", value === "24" ? { value, selected: "" } : { value }, label)));
  return [
    canRun && button("Run", run, "primary"),
    answer("Done", "done"),
    button("Snooze", () => ask("Snooze it for", lengths(), "Snooze", (hours) => post("snooze", { hours: Number(hours) })).then(refresh), ""),
    button("Edit", () => ask("Your own words", textBox(text), "Save", (words) => post("edit", { text: words })).then(refresh), ""),
    answer("Reject", "reject"),
  ];
}

function refusal({ check, reason, draft, object, time }) {
  return el("div", { class: "card" }, el("p", {}, draft ?? `The ${object} was in view.`), faint(reason, `${check} check`, minute(time)));
}

onSubmit($("mute"), async ({ name }) => {
  await api("PUT", `muted/${part(name.value)}`);
  name.value = "";
  await refresh();
});
$("held").addEventListener("toggle", refresh);
for (const kind of ["ready", "inbox", "memory"]) on(kind, refresh);
