// A batch as a gallery, from its first shard on.

import { download, get, isLive, objectUrl } from "./api.js";
import { action, aside, badge, fields, form, go, h, input, panel, put, row, select, showError, table } from "./dom.js";
import { layerSwitches, picture } from "./picture.js";

const PAGE = 24;
const EXPORTS = [["archive", "Batch folder"], ["webdataset", "WebDataset"], ["coco", "COCO"], ["via", "VIA"], ["sidtd", "SIDTD"],
  ["card", "With a data set card"], ["blind", "Blind pack for a vendor"], ["blind-key", "Key to the blind pack"]];

export function batchView(body, { path, signal, box }) {
  const [filters, grid, tools, dialog] = [form(), h("div", { class: "gallery" }), h("div"), h("dialog")];
  const none = aside("No image matches.");
  const more = action("Show more", box, () => load((wanted += PAGE)));
  let [offset, wanted, live, search, queue] = [0, PAGE, true, new AbortController(), Promise.resolve()];
  const seen = new Set();
  more.hidden = none.hidden = true;
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  put(body, tools, panel(null, filters, row(layerSwitches(body, true))), grid, none, row(more), dialog);

  const load = () => (queue = queue.then(fill).catch((error) => showError(box, error)));

  async function fill() {
    const own = AbortSignal.any([signal, search.signal]);
    const where = [...new FormData(filters)].filter(([, value]) => value).map(([name, value]) => ["where", name === "other" ? value : `${name}=${value}`]);
    for (let next = offset; next !== null && seen.size < wanted; ) {
      const query = new URLSearchParams([["offset", offset], ["limit", PAGE], ...where]);
      const found = await get(`${path}/rows?${query}`, own);
      for (const item of found.items.filter(({ image_url }) => !seen.has(image_url))) {
        seen.add(item.image_url);
        grid.append(tile(item, own));
      }
      offset = (next = found.next_offset) ?? offset;
      more.hidden = next === null;
    }
    none.hidden = live || seen.size > 0;
  }

  function tile(item, own) {
    const button = h("button", { class: "tile" });
    const caption = row(badge(item.label, item.attack === "none" ? "bona fide" : item.attack), `${item.template} · ${item.view}`);
    const mask = item.tamper_mask_file_name && item.label === "attack" && item.image_url.replace(item.file_name, item.tamper_mask_file_name);
    Promise.all([objectUrl(item.image_url, { signal: own }), get(item.annotation_url, own), mask && objectUrl(mask, { signal: own })])
      .then(([url, notes, mask]) => {
        put(button, picture(url, notes, { mask, close: true }), caption);
        button.onclick = () => put(dialog, details(item, picture(url, notes, { mask }), notes, () => dialog.close())).showModal();
      })
      .catch((error) => showError(box, error));
    return button;
  }

  filters.addEventListener("change", () => {
    search.abort();
    [offset, wanted, search] = [0, PAGE, new AbortController()];
    seen.clear();
    put(grid);
    put(box);
    load();
  });

  return async (job) => {
    live = isLive(job);
    if (!filters.firstChild) put(filters, filterFields(job.request));
    if (job.state === "done") {
      const format = select("Format", "format", EXPORTS);
      const { lastChild: chosen } = format;
      put(tools, panel(null, row(`${job.result.images.toLocaleString("en")} images`, h("span", { class: "grow" }), h("span", {}, chosen),
        action("Download", box, () => download(chosen.value === "archive" ? `${path}/archive` : `${path}/exports/${chosen.value}`), "primary"),
        action("Score it", box, () => go(`score/${job.id}`)))));
    }
    await load();
  };
}

function filterFields(request) {
  const names = (given) => (Array.isArray(given) ? given : Object.keys(given)).map((name) => name.split("@")[0]);
  const choices = {
    label: ["bona_fide", "attack"],
    attack: ["none", ...names(request.balance?.attack ?? request.attacks).filter((kind) => kind !== "none")],
    view: request.views,
    side: request.sides,
    template: names(request.balance?.template ?? request.templates),
    split: names(request.splits),
    sex: ["F", "M", "X"],
  };
  return fields(
    Object.entries(choices).filter(([, values]) => values.length > 1)
      .map(([name, values]) => select(name.replace(/^./, (first) => first.toUpperCase()), name, [["", "any"], ...values])),
    input("Another column", "other", { placeholder: "group=dark" }));
}

function details(item, shown, notes, close) {
  const values = Object.entries(notes.fields).filter(([, one]) => ["text", "date", "mrz"].includes(one.kind));
  const columns = Object.entries(item).filter(([name, value]) => value !== "" && !/_url$|file_name$|^annotation$/.test(name));
  return [
    row(h("h2", { class: "grow" }, item.file_name), h("button", { onclick: close }, "Close")),
    h("div", { class: "columns" }, h("div", { class: "stage" }, shown), table(null, [
      ...notes.tampered.map((change) => [badge("attack", change.field), `${change.before} → ${change.after}`]),
      ...values.map(([name, one]) => [name, one.value]),
      ...columns.map(([name, value]) => [name, String(value)]),
    ])),
  ];
}
