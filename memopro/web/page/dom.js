// Builds the page from nodes. No string is ever parsed as HTML, so a note or a reply can only be text.

export const $ = (id) => document.getElementById(id);

const SVG = new Set(["svg", "g", "line", "circle", "text"]);

export function el(tag, attributes = {}, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const empty = (text) => el("p", { class: "empty" }, text);
export const faint = (...parts) => el("p", { class: "muted" }, parts.filter(Boolean).join(" · "));
export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
export const minute = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

let toastTimer;
export function toast(text, isError = false, undo = null) {
  $("toast").replaceChildren(text, ...(undo ? [" ", button("Undo", undo)] : []));
  $("toast").classList.toggle("error", isError);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), isError || undo ? 12000 : 5000);
}

// A disabled button would lose the keyboard's place, so a busy one only ignores presses.
export async function busy(control, work) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

let lastTap = -Infinity;
// By the second half of a double click, another card's button may have moved under the pointer.
function isSecondPress({ detail, pointerType, timeStamp }) {
  const isDoubleTap = pointerType === "touch" && timeStamp - lastTap < 500;
  lastTap = timeStamp;
  return detail > 1 || isDoubleTap;
}

export function button(label, work, kind = "small") {
  return el("button", { type: "button", class: kind, onclick: (event) => isSecondPress(event) || busy(event.currentTarget, work) }, label);
}

export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(event.submitter ?? form, () => work(form.elements, event.submitter));
  });
}

// Keeps the keyboard on the same control of the same card. If that has gone, Enter must not land on another card's.
export function fill(box, ...nodes) {
  const controls = () => [...box.querySelectorAll("button, a, summary, [tabindex]")];
  const nameOf = (control) => `${control.closest("[data-id]")?.dataset.id} ${control.textContent}`;
  const focused = box.contains(document.activeElement) && nameOf(document.activeElement);
  box.replaceChildren(...nodes.flat().filter(Boolean));
  if (focused) (controls().find((one) => nameOf(one) === focused) ?? box.closest("section").querySelector("h1")).focus({ preventScroll: true });
}

const turns = new WeakMap();
// Shows loading, then what `draw` makes of the answer or the error. A slow answer never replaces a later one.
export async function load(box, ask, draw, afresh = false) {
  const turn = Symbol();
  turns.set(box, turn);
  if (afresh || !box.hasChildNodes()) fill(box, empty("Loading…"));
  try {
    const answer = await ask();
    if (turns.get(box) === turn) fill(box, draw(answer));
  } catch (error) {
    const again = button("Try again", () => load(box, ask, draw, true));
    if (turns.get(box) === turn) fill(box, el("div", { class: "empty", role: "alert" }, el("p", { class: "error" }, error.message), again));
  }
}

// Resolves to whether it was confirmed and `work` succeeded. After a failure it stays open, with what was typed.
export function ask(title, field, label, work) {
  const dialog = $("dialog");
  const problem = el("p", { class: "error", role: "alert" });
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = el("form", {}, el("h2", { id: "question" }, title), field, problem,
    el("div", { class: "row" }, el("button", { class: "primary" }, label), cancel));
  onSubmit(form, async () => {
    try {
      await work(field.value);
      dialog.close("yes");
    } catch (error) {
      problem.textContent = error.message;
    }
  });
  dialog.returnValue = "";
  dialog.setAttribute("aria-labelledby", "question");
  dialog.replaceChildren(form);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    if (!dialog.open) dialog.replaceChildren(); // it may quote a note
    resolve(dialog.returnValue === "yes");
  }, { once: true }));
}

export const textBox = (text, rows = 4) => el("textarea", { rows, required: "", "aria-labelledby": "question" }, text);
