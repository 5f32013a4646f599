// "That's not it" and "You missed this", and a loop's examples.

import { api, part, picture } from "./api.js";
import { ask, button, el, faint, fill, toast } from "./dom.js";

const SIDE = 0.3;

function image(path, attributes) {
  const node = el("img", { ...attributes, onload: () => URL.revokeObjectURL(node.src) });
  picture(path).then((address) => (node.src = address), (error) => toast(error.message, true));
  return node;
}

function learnt({ id, cue, is_it, cooldown_lifted }) {
  const undo = () => api("DELETE", `examples/${id}`).then(() => toast("The example is deleted."));
  toast(`Learnt: that is ${is_it ? "" : "not "}the ${cue}.${cooldown_lifted ? " The real one can still bring it up." : ""}`, false, undo);
}

const pathOf = (watch, moment) => `watches/${watch.id}/moments/${moment.n}`;

// A reminder that only a place raised has no thing to be wrong about.
export const notIt = (watch, moment) => moment.text && Object.keys(moment.boxes).length > 0 &&
  button("That's not it", () => api("POST", `${pathOf(watch, moment)}/examples`, { is_it: false }).then(learnt));

export const missed = (watch, moment) => button("You missed this", async () => {
  const { loops } = await api("GET", "loops");
  const choices = loops.flatMap((loop) => loop.cues.map((cue) => ({ loop: loop.id, cue, text: loop.text })));
  if (!choices.length) throw new Error("No open loop has a thing to look for. Add a note first.");
  const which = el("select", {}, choices.map(({ cue, text }, value) => el("option", { value }, `${cue}: ${text.slice(0, 70)}`)));
  const mark = el("span", { class: "mark", hidden: "" });
  let box = null;
  function point({ offsetX, offsetY, target }) {
    const [left, top] = [offsetX / target.width, offsetY / target.height].map((at) => Math.min(Math.max(0, at - SIDE / 2), 1 - SIDE));
    box = [left, top, Math.min(1, left + SIDE), Math.min(1, top + SIDE)];
    Object.assign(mark.style, { left: `${100 * left}%`, top: `${100 * top}%`, width: `${100 * SIDE}%`, height: `${100 * SIDE}%` });
    mark.hidden = false;
  }
  const path = pathOf(watch, moment);
  const body = el("div", { class: "fields" }, el("label", {}, "It should have seen", which),
    el("div", { class: "pointing" }, image(`${path}/picture`, { alt: "The moment", onclick: point }), mark),
    faint("Click on the thing, or leave it to look for itself. Only a small crop around it is kept."));
  await ask("What did it miss?", body, "Teach", () => {
    const { loop, cue } = choices[which.value];
    return api("POST", `${path}/examples`, { is_it: true, loop, cue, box }).then(learnt);
  });
});

export const teach = (loop) => loop.cues.length > 0 && button("Teach", async () => {
  const query = `loop=${part(loop.id)}`;
  const kept = el("div", { class: "row examples" });
  const list = async () => fill(kept, (await api("GET", `examples?${query}`)).examples.map(({ id, cue, is_it, in_use }) =>
    el("figure", {}, image(`examples/${id}/picture`, { alt: "" }),
      el("figcaption", {}, `${is_it ? "The" : "Not the"} ${cue}${in_use ? "" : " (not in use)"}`),
      button("Delete", () => api("DELETE", `examples/${id}`).then(list)))));
  await list();
  const files = el("input", { type: "file", accept: "image/jpeg,image/png,image/webp", multiple: "", required: "" });
  const choices = [true, false].flatMap((isIt) => loop.cues.map((cue) => ({ isIt, cue })));
  const which = el("select", {}, choices.map(({ isIt, cue }, value) => el("option", { value }, `${isIt ? "the" : "not the"} ${cue}`)));
  const body = el("div", { class: "fields" }, kept, el("label", {}, "Photos", files), el("label", {}, "They show", which),
    faint("A small crop of each is kept, until you delete it or forget the note."));
  await ask("What does it look like?", body, "Teach", async () => {
    const { isIt, cue } = choices[which.value];
    for (const file of files.files) {
      await api("POST", `examples/photo?${query}&is_it=${isIt}&cue=${part(cue)}`, file).then(learnt, async (error) => {
        await list();
        throw new Error(`${file.name}: ${error.message}`);
      });
    }
  });
});
