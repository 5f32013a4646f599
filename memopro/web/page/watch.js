// The Watch view: a video or the camera, its timeline, and the chosen moment.

import { api, on, part, picture } from "./api.js";
import { openCamera, sendFrames } from "./camera.js";
import { $, busy, el, faint, fill, toast } from "./dom.js";
import { clock, explain, tone, verb } from "./moment.js";
import { missed, notIt } from "./teaching.js";

const SHOWN_S = 6;
const KEPT = 3600;
const video = $("video");
let watch, chosen, stream, startedHere;
let moments = [];
let following = true;

const isRunning = () => ["starting", "watching"].includes(watch?.state);
const isStarting = () => document.querySelector("#choose[aria-busy], #camera[aria-busy]");

export async function refresh() {
  const before = startedHere;
  try {
    const { watches } = await api("GET", "watches");
    const found = (isRunning() && watches.find(({ id }) => id === watch.id)) || watches[0];
    const whole = found && (await api("GET", `watches/${found.id}`));
    if (startedHere !== before) return; // a slow answer must not replace a watch that has begun since
    if (!whole) return watch && update({ ...watch, state: "ended", detail: "The server was restarted." });
    if (whole.id !== watch?.id) (clearVideo(), begin(whole));
    whole.moments.forEach(add);
    if (isRunning() || whole.state === watch.state) update(whole);
  } catch (error) {
    $("progress").textContent = error.message;
  }
}

function begin(started) {
  [moments, chosen, following] = [[], null, true];
  for (const id of ["timeline", "said"]) fill($(id));
  $("caption").textContent = "";
  fill($("moment"), faint("Its first decision will show here."));
  $("still").hidden = $("caption").hidden = $("invite").hidden = true;
  update(started);
}

function update(latest) {
  watch = latest;
  $("progress").textContent = `${watch.name}: ${watch.detail}`;
  $("progress").classList.toggle("error", watch.state === "failed");
  $("stop").hidden = !isRunning();
  if (!isRunning()) closeCamera();
  const resting = watch.resting.map(({ object, why }) => el("li", {}, el("b", {}, object), ` · ${why}`));
  fill($("resting"), resting.length > 0 && el("div", { class: "card" }, el("h2", {}, "Not looking for"), el("ul", { class: "plain" }, resting)));
}

function add(moment) {
  if (moments.some(({ n }) => n === moment.n)) return;
  const later = moments.findIndex(({ n }) => n > moment.n);
  const label = `${clock(moment.t)} ${verb(moment)}`;
  moment.button = el("button", { class: tone(moment), "aria-label": label, title: label, tabindex: -1, "aria-pressed": false,
    onclick: () => pick(moment) }, { spoke: "!", failed: "×", held: "·" }[tone(moment)]);
  $("timeline").insertBefore(moment.button, moments[later]?.button ?? null);
  moments.splice(later < 0 ? moments.length : later, 0, moment);
  if (moments.length > KEPT) moments.shift().button.remove();
  $("legend").hidden = false;
  if (moment.text) {
    const when = el("button", { class: "chip", onclick: () => pick(moment) }, clock(moment.t));
    $("said").append(el("li", {}, when, " ", moment.text, " ", el("a", { href: "#inbox" }, "Answer"), " ", notIt(watch, moment)));
  }
  if (following && later < 0) show(moment);
  else if (chosen && moment.text) showCaption(chosen.t); // catching up can bring a reminder after a later moment
}

function pick(moment) {
  following = moment === moments.at(-1);
  show(moment);
}

function show(moment) {
  chosen?.button.setAttribute("aria-pressed", false);
  chosen?.button.setAttribute("tabindex", -1);
  chosen = moment;
  moment.button.setAttribute("aria-pressed", true);
  moment.button.setAttribute("tabindex", 0);
  fill($("moment"), explain(moment), el("div", { class: "row" }, notIt(watch, moment), missed(watch, moment)));
  showCaption(moment.t);
  if (stream ? following : video.videoWidth > 0) {
    [video.hidden, $("still").hidden] = [false, true];
    if (!stream && (video.paused || !following)) video.currentTime = moment.t;
  } else showStill(moment);
}

// For a moment that the camera has passed, and for a video that this browser cannot play.
async function showStill(moment) {
  const address = await picture(`watches/${watch.id}/moments/${moment.n}/picture`).catch(() => null);
  if (!address) return;
  if (moment !== chosen) return URL.revokeObjectURL(address);
  URL.revokeObjectURL($("still").src);
  $("still").src = address;
  [video.hidden, $("still").hidden] = [!stream, false];
}

function showCaption(t) {
  const said = moments.findLast((moment) => moment.text && moment.t <= t + 0.05 && t < moment.t + SHOWN_S);
  $("caption").hidden = !said;
  $("caption").textContent = said?.text ?? "";
}

function clearVideo() {
  closeCamera();
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
  video.hidden = true;
}

// The running watch ends only once the server has taken the new one, so a wrong file costs nothing.
async function start(path, body) {
  $("progress").textContent = body ? "Sending the video…" : "Starting…";
  const started = await api("POST", path, body).catch((error) => {
    if (isRunning()) update(watch);
    else {
      $("progress").textContent = error.message;
      $("progress").classList.add("error");
    }
    throw error;
  });
  const replaced = isRunning() && watch.id === startedHere && watch.id; // another device's watch goes on
  clearVideo();
  begin(started);
  startedHere = started.id;
  if (replaced) await api("DELETE", `watches/${replaced}`).catch((error) => toast(error.message, true));
}

async function watchFile(file) {
  await start(`watches/video?name=${part(file.name.slice(-200))}`, file);
  Object.assign(video, { src: URL.createObjectURL(file), controls: true, hidden: false });
  await refresh();
}

async function watchCamera() {
  const opened = await openCamera();
  try {
    await start("watches?mode=streaming");
  } catch (error) {
    opened.getTracks().forEach((track) => track.stop());
    throw error;
  }
  Object.assign(video, { srcObject: (stream = opened), controls: false, hidden: false }).play();
  sendFrames(video, stream, watch.id).catch((error) => (closeCamera(), toast(error.message, true)));
}

function closeCamera() {
  if (!stream) return;
  stream.getTracks().forEach((track) => track.stop());
  stream = video.srcObject = null;
  video.hidden = true;
  if (chosen) showStill(chosen);
}

async function stop() {
  closeCamera();
  await api("DELETE", `watches/${watch.id}`);
}

function moveAlong(event) {
  const place = moments.indexOf(chosen);
  const next = moments[{ ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: moments.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  pick(next);
  next.button.focus();
}

// Some voices are a vendor's service, and would be sent the reminder.
function sayAloud(text) {
  const voice = speechSynthesis.getVoices().find((one) => one.localService && one.lang.startsWith("en"));
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
  else toast("This browser has no offline English voice.", true);
}

$("choose").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) busy($("choose"), () => watchFile(file)).then(() => (target.value = ""));
});
$("camera").addEventListener("click", () => busy($("camera"), watchCamera));
$("stop").addEventListener("click", () => busy($("stop"), stop));
$("timeline").addEventListener("keydown", moveAlong);
video.addEventListener("timeupdate", () => !stream && video.videoWidth && showCaption(video.currentTime));
video.addEventListener("error", () => chosen && showStill(chosen));
for (const kind of ["dragover", "dragleave", "drop"]) {
  $("watch").addEventListener(kind, (event) => {
    event.preventDefault();
    $("stage").classList.toggle("over", kind === "dragover");
    const file = kind === "drop" && event.dataTransfer.files[0];
    if (file) busy($("choose"), () => watchFile(file));
  });
}
fill($("moment"), faint("Choose any moment on the timeline to see what it saw, what it recalled, and why it spoke or kept quiet."));

addEventListener("forgot", () => watch && begin({ ...watch, resting: [] }));
on("ready", refresh);
on("watch", (latest) => (latest.id === watch?.id ? update(latest) : !isRunning() && !isStarting() && refresh()));
on("moment", (moment) => moment.watch === watch?.id && add(moment));
on("reminder", (said) => {
  if ($("watch").hidden || said.watch !== watch?.id) toast(said.text);
  if ($("aloud").checked) sayAloud(said.text);
});
