// Shows each fault beside the control that can mend it, and the rest in a box.

import { Refusal } from "./api.js";
import { h, put } from "./dom.js";
import { figure, optionsIn, plain } from "./words.js";

const MOST_LISTED = 20;

export const errorBox = () => h("div", { class: "error", role: "alert" });

export function clearFaults(box) {
  const controls = put(box).closest("form");
  for (const note of controls?.querySelectorAll(".fault") ?? []) note.remove();
  for (const control of controls?.querySelectorAll("[aria-invalid]") ?? []) control.ariaInvalid = null;
}

// Throws for what the controls' own limits refuse.
export function check(controls) {
  const wrong = [...controls.elements].filter((one) => one.willValidate && !one.validity.valid && !one.closest("[hidden]"));
  if (wrong.length) throw new Refusal({ detail: "", errors: wrong.map((one) => ({ column: one.name, message: limitOf(one) })) });
}

function limitOf({ validity, type, min, max, step, title }) {
  if (validity.valueMissing) return type.startsWith("select") ? "choose one" : "this is needed";
  if (type === "url") return "write the whole address, as in https://api.example.com/detect";
  if (type !== "number") return title;
  const range = min && max ? ` from ${min} to ${figure(Number(max))}` : min ? `, at least ${min}` : "";
  return `give a ${step === "any" ? "" : "whole "}number${range}`;
}

// Gives the first control that is at fault.
export function showError(box, error) {
  if (error.name === "AbortError") return;
  clearFaults(box);
  const listed = error.errors ?? [];
  const [marked, rest] = [[], []];
  for (const one of listed.length ? listed : [{ message: error.message }]) {
    const holder = !one.row && holderOf(box.closest("form"), one);
    if (!holder) rest.push(one);
    else if (!marked.includes(holder)) marked.push(mark(holder, one));
  }
  if (!listed.length && rest.length) put(box, plain(error.message));
  else put(box, marked.map(repeated), rest.length > 0 && [plain(error.message), problemList(rest)]);
  return marked[0]?.querySelector("input, select, textarea");
}

export function problemList(problems) {
  const place = ({ row, column }) => [row && `Row ${row}`, column].filter(Boolean).join(", ");
  const more = problems.length - MOST_LISTED;
  return h("ul", {}, problems.slice(0, MOST_LISTED).map((one) => h("li", {}, place(one) && `${place(one)}: `, plain(one.message))),
    more > 0 && h("li", {}, `And ${figure(more)} more.`));
}

// For the key `people.age.uniform`, a control for that, or else for `people.age`, or else for `people`.
function holderOf(controls, { column, message }) {
  const holders = [...(controls?.querySelectorAll("[data-keys]") ?? [])].filter((one) => !one.closest("[hidden]"));
  const parts = column?.split(".") ?? [];
  const keys = [...parts.map((_, cut) => parts.slice(0, parts.length - cut).join(".")), ...optionsIn(message)];
  return keys.map((key) => holders.find((one) => one.dataset.keys.split(" ").includes(key))).find(Boolean);
}

function mark(holder, { message }) {
  const control = !holder.matches("fieldset") && holder.querySelector("input, select, textarea");
  holder.append(h("p", { class: "fault", id: control && `${control.id}-fault` }, plain(message)));
  if (control) control.ariaInvalid = "true";
  holder.closest("details")?.setAttribute("open", "");
  return holder;
}

// The box is beside the button, where the control may be out of sight.
const repeated = (holder) => h("div", {}, h("b", {}, holder.querySelector("legend, label").textContent, ": "), holder.lastChild.textContent);

// A button that ignores presses while its work runs, and tells of a failure. It keeps the keyboard's focus.
export function action(label, box, work, kind = "", type = "button") {
  const onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    clearFaults(box);
    try {
      await work();
    } catch (error) {
      showError(box, error)?.focus();
    }
    button.ariaDisabled = null;
  };
  const button = h("button", { type, class: kind, onclick }, label);
  return button;
}
