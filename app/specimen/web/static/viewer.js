// A tile for an image, which opens it large, with zoom.

import { get, objectUrl } from "./api.js";
import { aside, badge, button, facts, h, put, row } from "./dom.js";
import { around, cardBox, layerSwitches, picture } from "./picture.js";
import { plain, titled } from "./words.js";

const [STEP, MOST_FITTED, MOST] = [1.5, 4, 12];

// `about` holds further names and values for the opened image.
export function tile({ name, image, annotation, mask, caption, about }, signal) {
  const frame = h("div", { class: "frame" });
  const element = h("button", { type: "button", class: "tile" }, frame, h("span", { class: "row" }, caption));
  Promise.all([objectUrl(image, { signal }), get(annotation, signal), mask && objectUrl(mask, { signal })])
    .then(([url, notes, mask]) => {
      put(frame, picture(url, notes, { mask, close: true }));
      element.onclick = () => open(name, picture(url, notes, { mask }), notes, about, Boolean(mask));
    })
    .catch((error) => put(frame, aside(plain(error.message))));
  return element;
}

function open(name, shown, notes, about, withMask) {
  const pane = h("div", { class: "pane", tabindex: 0, role: "region", "aria-label": "The image. Arrow keys move it, and + and - zoom" }, shown);
  const { fit, zoom } = zoomer(pane, shown, notes);
  const values = Object.entries(notes.fields).filter(([, one]) => ["text", "date", "mrz"].includes(one.kind));
  const changed = notes.tampered.flatMap(({ quad }) => quad);
  const dialog = h("dialog", { class: "viewer", "aria-label": name, onclose: () => dialog.remove() },
    row(h("h2", { class: "grow" }, name), button("Close", () => dialog.close())),
    h("div", { class: "columns" },
      h("div", {}, pane, row(
        button("−", () => zoom(1 / STEP), { "aria-label": "Zoom out" }), button("+", () => zoom(STEP), { "aria-label": "Zoom in" }),
        changed.length > 0 && button("The change", () => fit(around(changed, 0.35))),
        button("The card", () => fit(cardBox(notes))),
        notes.view !== "template" && button("Whole image", () => fit([0, 0, notes.width, notes.height])),
        layerSwitches(pane, withMask))),
      h("div", { class: "notes", tabindex: 0, role: "region", "aria-label": "About the image" }, facts([
        ...notes.tampered.map((change) => [badge("attack", change.field), `${change.before} → ${change.after}`]),
        ...about,
        ...values.map(([field, one]) => [titled(field), one.value]),
      ]))));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.querySelector("main").appendChild(dialog).showModal();
  fit(cardBox(notes));
}

function zoomer(pane, shown, { width, height }) {
  let [scale, fitted] = [1];
  function centre(x, y, wanted) {
    scale = Math.min(Math.max(wanted, Math.min(pane.clientWidth / width, pane.clientHeight / height)), MOST);
    Object.assign(shown.style, { width: `${Math.floor(width * scale)}px`, height: `${Math.floor(height * scale)}px` });
    pane.scrollTo(x * scale - pane.clientWidth / 2, y * scale - pane.clientHeight / 2);
  }
  function fit(box) {
    const [x, y, across, down] = (fitted = box);
    centre(x + across / 2, y + down / 2, Math.min(pane.clientWidth / across, pane.clientHeight / down, MOST_FITTED));
  }
  new ResizeObserver(() => fit(fitted)).observe(pane, { box: "border-box" });
  const middle = (scrolled, room, length) => (scrolled + Math.min(room, length * scale) / 2) / scale;
  const zoom = (by) => centre(middle(pane.scrollLeft, pane.clientWidth, width), middle(pane.scrollTop, pane.clientHeight, height), scale * by);
  pane.addEventListener("keydown", ({ key }) => ["+", "=", "-"].includes(key) && zoom(key === "-" ? 1 / STEP : STEP));
  pane.addEventListener("mousemove", (event) => event.buttons === 1 && pane.scrollBy(-event.movementX, -event.movementY));
  return { fit, zoom };
}
