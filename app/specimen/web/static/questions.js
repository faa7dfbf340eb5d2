// What the page asks before it replaces, removes or sends anything.

import { get } from "./api.js";
import { aside, button, h, row } from "./dom.js";
import { some } from "./words.js";

// Gives the chosen answer's value, or undefined for Cancel. Each answer is a value, its label and its style.
export function ask(title, body, ...answers) {
  return new Promise((done) => {
    const close = (value) => (done(value), dialog.close());
    const dialog = h("dialog", { class: "question", "aria-label": title, onclose: () => (dialog.remove(), done()) },
      h("h2", {}, title), body,
      row(answers.map(([value, label, kind]) => button(label, () => close(value), { class: kind })),
        button("Cancel", () => close(), { autofocus: true })));
    document.querySelector("main").appendChild(dialog).showModal();
  });
}

export const confirmRemoval = (what, ...consequences) =>
  ask(`Delete ${what}?`, h("p", {}, consequences, " This cannot be undone."), [true, "Delete", "danger"]);

export async function takenNames(kinds, signal) {
  return (await Promise.all(kinds.map((kind) => get(`/v1/library/${kind}`, signal)))).flatMap(({ taken }) => taken);
}

export function freeName(wanted, taken) {
  const stem = wanted.replace(/-\d+$/, "").slice(0, 58);
  let [name, count] = [wanted, 1];
  while (taken.includes(name)) name = `${stem}-${++count}`;
  return name;
}

// Makes sure that the name in `control` is free, or that the user wants a new version. False for Cancel.
export async function claim(kinds, control, signal) {
  const free = freeName(control.value, await takenNames(kinds, signal));
  if (free === control.value) return true;
  const chosen = await ask(`The name ${control.value} is taken`,
    h("p", {}, "A new version takes over the name. The older one stays in the Library, and what was made with it is unchanged."),
    [free, `Call it ${free}`, "primary"], [control.value, `Add a new version of ${control.value}`]);
  if (chosen) control.value = chosen;
  return Boolean(chosen);
}

// True if none of the detectors is a vendor's, or the user agrees. `what` lists all that each would be sent.
export async function consent(detectors, what, isPrivate) {
  const vendors = detectors.filter(({ vendor }) => vendor);
  if (!vendors.length) return true;
  const insecure = vendors.filter(({ vendor }) => vendor.url.startsWith("http:")).map(({ name }) => name);
  return ask(isPrivate ? "Send your private images to a vendor?" : "Send these images to a vendor?", [
    h("p", {}, "This will leave the machine that Specimen runs on:"),
    h("ul", {}, what.filter(Boolean).map((one) => h("li", {}, one))),
    h("p", {}, "It will go to:"),
    h("ul", {}, vendors.map(({ name, vendor }) => h("li", {}, h("b", {}, name), " at ", h("code", {}, vendor.url)))),
    isPrivate && h("p", { class: "caution" }, "Uploaded images may show real people. Send them only if you may share them with this vendor."),
    insecure.length > 0 && aside(`The connection to ${some(insecure)} is not encrypted.`),
    aside("A vendor may keep the images, and may charge for each call."),
  ], [true, "Send them", "primary"]);
}
