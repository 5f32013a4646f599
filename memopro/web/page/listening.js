// The Listen view: a spoken conversation, the known voices, and the persona.

import { api, on, part } from "./api.js";
import { $, busy, button, day, el, empty, faint, load, onSubmit, toast } from "./dom.js";
import { openMicrophone } from "./microphone.js";

const EVERY_MS = 100;
const INTRODUCTION_MS = 10000;
const KEPT_TURNS = 100;
let microphone = null;
let clearings = 0;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function refresh() {
  if ($("listen").hidden) return;
  load($("voices"), () => api("GET", "voices"), ({ voices }) => [
    !voices.some(({ name }) => name === "me") && faint("It does not know your voice yet, as “me”, so it takes no voice for yours."),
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

// Some voices are a vendor's service, and would be sent the answer. So may the default be.
function sayAloud(text) {
  const local = window.speechSynthesis?.getVoices().filter((one) => one.localService) ?? [];
  const voice = local.find((one) => one.lang.startsWith("en")) ?? local[0];
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }));
  else toast("This browser has no offline voice, so the answer is not said aloud.", true);
}

function askToRead(sentence) {
  $("asking").hidden = !sentence;
  if ($("read-aloud").textContent !== (sentence ?? "")) $("read-aloud").textContent = sentence ?? "";
}

// Any turn may quote what was forgotten, and so may an answer that is on its way.
function clear() {
  clearings += 1;
  $("turns").replaceChildren();
  $("persona").replaceChildren();
  window.speechSynthesis?.cancel();
  refresh();
}

async function exchange(method, path, sound) {
  const before = clearings;
  const heard = await api(method, path, sound);
  show(before === clearings ? heard : { ...heard, turns: [] });
  return heard;
}

function show({ turns, failures = [] }) {
  for (const turn of turns) {
    const changes = [...turn.closed.map((loop) => `closed “${loop.text}”`), ...(turn.opened.length ? ["opened a loop"] : [])];
    const fate = changes.join(", ") || (turn.id ? "remembered" : "not stored");
    $("turns").prepend(el("article", { class: "card" }, el("p", {}, turn.text),
      turn.answer && el("blockquote", {}, turn.answer), faint(turn.speaker, fate, turn.feeling?.emotion)));
    $("turns").children[KEPT_TURNS]?.remove();
    if (turn.answer && $("answer-aloud").checked) sayAloud(turn.answer);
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
      const heard = await exchange("POST", `${path}/sound?rate=${own.rate}`, isOwnVoice ? new Blob([new Uint8Array(sound.size)]) : sound);
      if (!heard.read_aloud && !$("asking").hidden) {
        toast("Your voice is learnt. Go ahead.");
        refresh();
      }
      askToRead(heard.read_aloud);
      const status = heard.partial ? `${heard.partial}…` : "Listening.";
      if ($("hearing").textContent !== status) $("hearing").textContent = status;
      await paused;
    }
    await exchange("DELETE", path);
  } catch (error) {
    toast(error.message, true);
  }
  stopped();
}

function stopped() {
  microphone?.close();
  microphone = null;
  askToRead(null);
  $("microphone").textContent = "Use the microphone";
  $("hearing").textContent = "Not listening.";
  refresh();
}

async function start() {
  try {
    microphone = await openMicrophone();
    $("hearing").textContent = "Loading the models. What you say meanwhile is not lost.";
    const { id, read_aloud } = await api("POST", "conversations");
    askToRead(read_aloud);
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
addEventListener("forgot", clear);
// Some browsers list their voices only a while after they are first asked.
$("answer-aloud").addEventListener("change", () => window.speechSynthesis?.getVoices());
