// The Listen view: a spoken conversation, the known voices, and the persona.

import { api, on, part } from "./api.js";
import { $, busy, button, day, el, empty, faint, load, onSubmit, toast } from "./dom.js";
import { openMicrophone } from "./microphone.js";

const EVERY_MS = 100;
const INTRODUCTION_MS = 10000;
const KEPT_TURNS = 100;
let microphone = null;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function refresh() {
  if ($("listen").hidden) return;
  load($("voices"), () => api("GET", "voices"), ({ voices }) => [
    !voices.some(({ name }) => name === "me") && faint("Until it knows your voice, as “me”, any strange voice counts as yours."),
    ...voices.map(({ name }) => el("div", { class: "row spread", "data-id": name }, name, forgetting(`voices/${part(name)}`))),
  ]);
  load($("persona"), () => api("GET", "persona"), ({ nodes }) => (nodes.length ? nodes.map(nodeCard) : empty("Nothing yet.")));
}

const forgetting = (path) => button("Forget", () => api("DELETE", path).then(refresh));

function nodeCard(node) {
  return el("article", { class: "card", "data-id": node.id }, el("p", {}, node.text),
    node.entries.slice(0, 3).map((entry) => el("blockquote", {}, entry.text, faint(day(entry.time)))),
    el("div", { class: "row" }, forgetting(`persona/${part(node.id)}`)));
}

function show({ turns, failures = [] }) {
  for (const turn of turns) {
    const fate = turn.opened.length ? "opened a loop" : turn.closed.length ? "closed a loop" : turn.id ? "remembered" : "not stored";
    $("turns").prepend(el("article", { class: "card" }, el("p", {}, turn.text),
      turn.answer && el("blockquote", {}, turn.answer), faint(turn.speaker, fate, turn.feeling?.emotion)));
    $("turns").children[KEPT_TURNS]?.remove();
    if (turn.answer && $("answer-aloud").checked) window.speechSynthesis?.speak(new SpeechSynthesisUtterance(turn.answer));
    if (turn.feeling) refresh();
  }
  failures.forEach((failure) => toast(failure, true));
}

// Each request waits for the last one's answer, and carries all that was heard meanwhile.
async function converse(own, path) {
  try {
    for (let isLast = false; !isLast; ) {
      const paused = pause(EVERY_MS);
      isLast = !own.isOpen;
      const sound = own.take();
      const isOwnVoice = window.speechSynthesis?.speaking;
      const heard = await api("POST", `${path}/sound?rate=${own.rate}`, isOwnVoice ? new Blob([new Uint8Array(sound.size)]) : sound);
      show(heard);
      const status = heard.partial ? `${heard.partial}…` : "Listening.";
      if ($("hearing").textContent !== status) $("hearing").textContent = status;
      await paused;
    }
    show(await api("DELETE", path));
  } catch (error) {
    toast(error.message, true);
  }
  stopped();
}

function stopped() {
  microphone?.close();
  microphone = null;
  $("microphone").textContent = "Use the microphone";
  $("hearing").textContent = "Not listening.";
  refresh();
}

async function start() {
  try {
    microphone = await openMicrophone();
    $("hearing").textContent = "Loading the models. What you say meanwhile is not lost.";
    const { id } = await api("POST", "conversations");
    $("microphone").textContent = "Stop listening";
    converse(microphone, `conversations/${id}`);
  } catch (error) {
    stopped();
    throw error;
  }
}

$("microphone").addEventListener("click", (event) => busy(event.currentTarget, () => (microphone ? microphone.close() : start())));
onSubmit($("introduce"), async ({ name }) => {
  const own = await openMicrophone();
  toast("Recording. Talk as usual, about anything.");
  await pause(INTRODUCTION_MS);
  own.close();
  await api("POST", `voices/${part(name.value)}/sound?rate=${own.rate}`, own.take());
  toast("Learnt.");
  refresh();
});
for (const kind of ["ready", "memory"]) on(kind, refresh);
