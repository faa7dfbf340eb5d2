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

export function heading(title, lead) {
  document.title = `${title} · Specimen`;
  return [h("h1", {}, title), h("p", { class: "lead" }, lead)];
}

export const panel = (title, ...children) => h("section", { class: "panel" }, title && h("h2", {}, title), children);
export const columns = (...children) => h("div", { class: "columns" }, children);
export const row = (...children) => h("div", { class: "row" }, children);
export const aside = (...text) => h("p", { class: "aside" }, text);
export const badge = (kind, text = kind) => h("span", { class: `state ${kind}` }, text);
export const folded = (title, ...children) => h("details", {}, h("summary", {}, title), children);
export const to = (path, text, kind) => h("a", { href: `#/${path}`, class: kind }, text);
export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);

// On a narrow screen each row becomes a card, in which `data-title` names the cells.
export function table(header, rows) {
  const cells = (own) => own.map((cell, at) => h("td", { "data-title": at > 0 && header[at] }, cell));
  return h("table", { class: "cards" },
    h("thead", {}, h("tr", {}, header.map((title) => h(title ? "th" : "td", {}, title)))),
    h("tbody", {}, rows.map((own) => h("tr", {}, cells(own)))));
}

// Names and values. One without a value is left out.
export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const go = (path) => (location.hash = `#/${path}`);

// Keeps a screen's choices in its address, for Back and a reload.
export function keepInAddress(entries) {
  const query = new URLSearchParams(entries.filter(([, value]) => value)).toString();
  history.replaceState(null, "", location.hash.split("?")[0] + (query && `?${query}`));
}
