// An image with its annotation laid over it.

import { chip, svg } from "./dom.js";

let masks = 0;

export function picture(url, notes, { mask, close } = {}) {
  const whole = { width: notes.width, height: notes.height };
  const outline = (quad, title) => svg("polygon", { points: quad.join(" ") }, svg("title", {}, title));
  const id = `mask-${masks++}`;
  const viewBox = close && notes.view !== "template" ? around(notes.document_quad) : [0, 0, notes.width, notes.height];
  return svg("svg", { class: "picture", viewBox: viewBox.join(" "), role: "img", "aria-label": `${notes.template}, ${notes.view}` },
    svg("image", { href: url, ...whole }),
    svg("g", { class: "boxes" }, Object.entries(notes.fields).map(([name, one]) => outline(one.quad, name))),
    svg("g", { class: "tampered" },
      mask && [svg("mask", { id }, svg("image", { href: mask, ...whole })), svg("rect", { mask: `url(#${id})`, ...whole })],
      notes.tampered.map((change) => outline(change.quad, change.attack)),
    ),
  );
}

// Switches for the layers of every picture inside `holder`.
export function layerSwitches(holder, boxes) {
  return [["boxes", "Boxes", boxes], ["tampered", "Tampering", true]].map(([layer, label, shown]) => {
    const control = chip("", layer, label, shown);
    holder.classList.toggle(`no-${layer}`, !shown);
    control.addEventListener("change", (event) => holder.classList.toggle(`no-${layer}`, !event.target.checked));
    return control;
  });
}

function around(quad) {
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const places = quad.map((corner) => corner[axis]);
    const extent = Math.max(...places) - Math.min(...places);
    return [Math.min(...places) - 0.08 * extent, 1.16 * extent];
  });
  return [x, y, width, height];
}
