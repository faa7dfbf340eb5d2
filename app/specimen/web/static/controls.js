// Labelled controls, and what keeps their values.

import { fault } from "./api.js";
import { h, put } from "./dom.js";

const NAME = { required: true, maxlength: 64, pattern: "[a-z0-9][a-z0-9_\\-]*", autocapitalize: "none", autocomplete: "off" };
let ids = 0;

export const form = (...children) => h("form", { novalidate: true, onsubmit: (event) => event.preventDefault() }, children);
export const fields = (...children) => h("div", { class: "fields" }, children);

// `keys` are the keys of a request whose faults belong here, besides the control's own name.
export function field(label, control, { hint, wide, keys = "" } = {}) {
  control.id = `control-${ids++}`;
  control.setAttribute("aria-describedby", `${control.id}-hint ${control.id}-fault`);
  return h("div", { class: wide ? "field wide" : "field", "data-keys": `${control.name} ${keys}` },
    h("label", { for: control.id }, label), control, h("small", { id: `${control.id}-hint` }, hint));
}

export const input = (label, name, { hint, wide, keys, ...attributes } = {}) =>
  field(label, h("input", { name, ...attributes }), { hint, wide, keys });
export const number = (label, name, options) => input(label, name, { type: "number", ...options });
export const decimal = (label, name, options) => number(label, name, { step: "any", ...options });
export const nameInput = (label, options) =>
  input(label, "name", { ...NAME, title: "Use small letters, digits, - and _, as in acme-2", ...options });

// An option is a value, or a value and its label; or an element, for a group of options.
export const options = (items) =>
  items.map((one) => (one instanceof Element ? one : h("option", { value: [one].flat()[0] }, [one].flat().at(-1))));
export const select = (label, name, items, { required, ...more } = {}) => field(label, h("select", { name, required }, options(items)), more);

export const chip = (name, value, label = value, checked = false, type = "checkbox") =>
  h("label", { class: "chip" }, h("input", { type, name, value, checked }), label);
export const choice = (name, value, title, about, checked = false, type = "checkbox") =>
  h("label", { class: "choice" }, h("input", { type, name, value, checked }), h("span", {}, h("b", {}, title), h("small", {}, about)));
export const group = (title, keys, ...children) => h("fieldset", { "data-keys": keys }, h("legend", {}, title), children);

// The input is emptied after each choice, since a browser reports no change when the same path is chosen again.
export function filePicker(label, name, { accept, multiple, hint, keys, onchoose } = {}) {
  const [control, shown] = [h("input", { type: "file", name, accept, multiple }), h("span", { role: "status" })];
  let held;
  const picker = {
    element: field(label, control, { hint, keys, wide: true }),
    hold(file, note = "") {
      held = file;
      put(shown, file && h("b", {}, file.name), note);
    },
    file: () => held && unchanged(held, name),
  };
  control.after(h("div", { class: "picker" },
    h("span", { class: "button", "aria-hidden": "true", onclick: () => control.click() }, multiple ? "Add files…" : "Choose a file…"), shown));
  control.addEventListener("change", () => {
    const files = [...control.files];
    control.value = "";
    if (!files.length) return;
    if (!multiple) picker.hold(files[0]);
    onchoose?.(files);
  });
  return picker;
}

// A browser cannot read a file that was saved again after it was chosen.
export async function unchanged(file, name) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw fault(name, `${file.name} has changed or moved since you chose it; choose it again`);
  });
  return file;
}

// A form's values, as numbers or texts. An empty box gives undefined, which JSON leaves out.
export function valuesOf(controls) {
  const data = new FormData(controls);
  const text = (name) => data.get(name)?.trim() || undefined;
  return { text, number: (name) => text(name) && Number(text(name)), all: (name) => data.getAll(name), has: (name) => data.has(name) };
}

// A draft holds a list of values under each control's name, and lasts as long as the tab.
export const drafts = {
  get: (name) => JSON.parse(sessionStorage.getItem(`draft:${name}`)) ?? {},
  set: (name, draft) => sessionStorage.setItem(`draft:${name}`, JSON.stringify(draft)),
};

export function keepDraft(controls, name, draft = drafts.get(name)) {
  const isTicked = (one) => one.type === "checkbox" || one.type === "radio";
  const kept = [...controls.elements].filter((one) => one.name && !["file", "password"].includes(one.type));
  for (const one of kept.filter((one) => draft[one.name])) {
    const [value = ""] = draft[one.name];
    if (isTicked(one)) one.checked = draft[one.name].includes(one.value);
    else if (!one.options || [...one.options].some((option) => option.value === value)) one.value = value;
  }
  const save = () => {
    const data = new FormData(controls);
    drafts.set(name, Object.fromEntries(kept.map((one) => [one.name, data.getAll(one.name)])));
  };
  controls.addEventListener("input", save);
  save();
}
