// An image with its annotation laid over it.

import { fetched, objectUrl, posting } from "./api.js";
import { chip } from "./controls.js";
import { svg } from "./dom.js";

const LAYERS = [["tampered", "Mark changes", true], ["boxes", "Boxes", false], ["mask", "Mask", false]];
const CLEARANCE = 0.006; // of the card's width, so that an outline hides nothing of what it marks
let masks = 0;

// One image of a request, and its annotation.
export function preview(request, signal, files = {}, index = 0) {
  const options = { ...posting(request, files), signal };
  return Promise.all([objectUrl(`/v1/preview?index=${index}`, options), fetched(`/v1/preview/annotation?index=${index}`, options)]);
}

export function picture(url, notes, { mask, close } = {}) {
  const whole = { width: notes.width, height: notes.height };
  const outline = (quad, title) => svg("polygon", { points: quad.join(" ") }, svg("title", {}, title));
  const [id, clearance] = [`mask-${masks++}`, CLEARANCE * around(notes.document_quad)[2]];
  const viewBox = close ? cardBox(notes) : [0, 0, notes.width, notes.height];
  return svg("svg", { class: "picture", viewBox: viewBox.join(" "), role: "img", "aria-label": `${notes.template}, ${notes.view}` },
    svg("image", { href: url, ...whole }),
    mask && svg("g", { class: "mask" }, svg("mask", { id }, svg("image", { href: mask, ...whole })), svg("rect", { mask: `url(#${id})`, ...whole })),
    svg("g", { class: "boxes" }, Object.entries(notes.fields).map(([name, one]) => outline(one.quad, name))),
    svg("g", { class: "tampered" }, notes.tampered.map((change) => outline(widened(change.quad, clearance), change.attack))),
  );
}

// Switches for the layers of every picture inside `holder`.
export function layerSwitches(holder, withMask = false) {
  return LAYERS.filter(([layer]) => withMask || layer !== "mask").map(([layer, label, shown]) => {
    const control = chip(null, layer, label, shown);
    holder.classList.toggle(`with-${layer}`, shown);
    control.addEventListener("change", (event) => holder.classList.toggle(`with-${layer}`, event.target.checked));
    return control;
  });
}

export const cardBox = (notes) => (notes.view === "template" ? [0, 0, notes.width, notes.height] : around(notes.document_quad, 0.06));

// The x, y, width and height around points, with a margin as a share of each.
export function around(points, margin = 0) {
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const places = points.map((point) => point[axis]);
    const extent = Math.max(...places) - Math.min(...places);
    return [Math.min(...places) - margin * extent, (1 + 2 * margin) * extent];
  });
  return [x, y, width, height];
}

// Each corner moves outward along both of its edges.
const widened = (quad, by) => quad.map((corner, at) => [quad.at(at - 1), quad[(at + 1) % 4]].reduce(([x, y], other) => {
  const [dx, dy] = [corner[0] - other[0], corner[1] - other[1]];
  const share = by / (Math.hypot(dx, dy) || 1);
  return [x + dx * share, y + dy * share];
}, corner));
