// Builds elements. Text only ever becomes text nodes: nothing on this page is parsed as HTML.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const heading = (title, lead) => [h("h1", {}, title), h("p", { class: "lead" }, lead)];
export const panel = (title, ...children) => h("section", { class: "panel" }, title && h("h2", {}, title), children);
export const row = (...children) => h("div", { class: "row" }, children);
export const fields = (...children) => h("div", { class: "fields" }, children);
export const aside = (...text) => h("p", { class: "aside" }, text);
export const badge = (kind, text = kind) => h("span", { class: `state ${kind}` }, text);
export const field = (label, control, wide) => h("label", { class: wide ? "field wide" : "field" }, label, control);
export const input = (label, name, attributes = {}, wide = false) => field(label, h("input", { name, ...attributes }), wide);
export const number = (label, name, value, min, max) => input(label, name, { type: "number", value, min, max });

// An option is a value, or a value and its label.
export function select(label, name, options, wide = false) {
  const items = options.map((one) => [one].flat()).map(([value, text]) => h("option", { value }, text ?? value));
  return field(label, h("select", { name, "aria-label": label }, items), wide);
}

export const chip = (name, value, label = value, checked = false, type = "checkbox") =>
  h("label", { class: "chip" }, h("input", { type, name, value, checked }), label);

export function table(header, rows) {
  const head = header && h("thead", {}, h("tr", {}, header.map((title) => h("th", {}, title))));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))));
  return h("div", { class: "scroll" }, h("table", {}, head, h("tbody", {}, body)));
}

export const errorBox = () => h("div", { class: "error", role: "alert" });

export function showError(box, error, errors = error.errors ?? []) {
  if (error.name === "AbortError") return;
  const place = ({ row, column }) => [row && `row ${row}`, column].filter(Boolean).join(", ");
  const items = errors.slice(0, 20).map((one) => h("li", {}, place(one) && `${place(one)}: `, one.message));
  put(box, error.message.replace(/^./, (first) => first.toUpperCase()), items.length > 0 && h("ul", {}, items));
}

// A button that is disabled while its work runs, and tells of a failure in `box`.
export function action(label, box, work, kind = "") {
  const onclick = async () => {
    button.disabled = true;
    put(box);
    try {
      await work();
    } catch (error) {
      showError(box, error);
    }
    button.disabled = false;
  };
  const button = h("button", { type: "button", class: kind, onclick }, label);
  return button;
}

export const form = (...children) => h("form", { onsubmit: (event) => event.preventDefault() }, children);
export const go = (path) => (location.hash = `#/${path}`);
