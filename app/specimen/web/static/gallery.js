// A batch as a gallery, from its first shard on.

import { download, get, isLive } from "./api.js";
import { fields, form, input, select } from "./controls.js";
import { aside, badge, facts, folded, h, keepInAddress, panel, put, row, to } from "./dom.js";
import { action, errorBox, showError } from "./faults.js";
import { layerSwitches } from "./picture.js";
import { tile } from "./viewer.js";
import { VIEWS, counted, figure, namesOf, percent, titled, viewName } from "./words.js";

const PAGE = 24;
const EXPORTS = [["archive", "Batch folder"], ["webdataset", "WebDataset"], ["coco", "COCO"], ["via", "VIA"], ["sidtd", "SIDTD"],
  ["card", "With a data set card"], ["blind", "Blind pack for a vendor"], ["blind-key", "Key to the blind pack"]];
const FIRST_FILTERS = ["label", "attack", "template", "view", "side", "split", "sex", "group"];
const NO_FILTERS = ["portrait", "scene", "age"];

export function batchView(body, { path, signal, query }) {
  const [filters, grid, summary, tools, box] = [form(), h("div", { class: "gallery" }), h("div"), h("div"), errorBox()];
  const none = aside("No image matches.");
  const more = action("Show more", box, () => load((wanted += PAGE)));
  let [offset, wanted, live, search, queue] = [0, PAGE, true, new AbortController(), Promise.resolve()];
  let [chosen, offered] = [[...query]];
  const seen = new Set();
  more.hidden = none.hidden = true;
  put(body, panel(null, summary, tools), panel(null, filters, box, row(layerSwitches(grid, true))), grid, none, row(more));

  const load = () => (queue = queue.then(fill).catch((error) => showError(box, error)));

  async function fill() {
    const own = AbortSignal.any([signal, search.signal]);
    const where = chosen.filter(([, value]) => value).map(([name, value]) => ["where", name === "where" ? value : `${name}=${value}`]);
    for (let next = offset; next !== null && seen.size < wanted; ) {
      const found = await get(`${path}/rows?${new URLSearchParams([["offset", offset], ["limit", PAGE], ...where])}`, own);
      for (const item of found.items.filter(({ image_url }) => !seen.has(image_url))) {
        seen.add(item.image_url);
        grid.append(tileOf(item, own));
      }
      offset = (next = found.next_offset) ?? offset;
      more.hidden = next === null;
    }
    none.hidden = live || seen.size > 0;
  }

  filters.addEventListener("change", () => {
    search.abort();
    [offset, wanted, search, chosen] = [0, PAGE, new AbortController(), [...new FormData(filters)]];
    keepInAddress(chosen);
    seen.clear();
    put(grid);
    put(box);
    load();
  });

  return async (job) => {
    live = isLive(job);
    if (!summary.firstChild || job.result) put(summary, described(job));
    put(tools, toolRow(job, path));
    // The values that a running batch has grow, but a list is not rebuilt under the user's hand.
    if (!offered || !live || (job.progress.done < 2000 && !filters.contains(document.activeElement))) {
      const { columns } = await get(`${path}/columns`, signal);
      if (offered !== (offered = JSON.stringify(columns))) put(filters, filterFields(columns, chosen));
    }
    await load();
  };
}

function tileOf(item, signal) {
  const about = Object.entries(item).filter(([name]) => !/_url$|file_name$|^annotation$/.test(name));
  return tile({
    name: item.file_name,
    image: item.image_url,
    annotation: item.annotation_url,
    mask: item.tamper_mask_file_name && item.label === "attack" && item.image_url.replace(item.file_name, item.tamper_mask_file_name),
    caption: [badge(item.label, item.attack === "none" ? "bona fide" : item.attack), `${item.template} · ${viewName(item.view)}`],
    about: about.map(([name, value]) => [titled(name), String(value ?? "")]),
  }, signal);
}

function described({ request, result }) {
  const each = (counts, show) => Object.entries(counts ?? {}).map(([name, value]) => `${name === "none" ? "bona fide" : name} ${show(value)}`).join(", ");
  return [
    facts([
      ["Images", result && `${counted(result.images, "image")}: ${each(result.attacks, figure)}`],
      ["Attacks asked for", !result && each(request.attacks, percent)],
      ["Templates", each(result?.templates, figure)],
      ["Views", `${(request.views ?? []).map((view) => VIEWS[view] ?? view).join(", ")} (${(request.sides ?? []).join(" and ")})`],
      ["Profile", namesOf(request.profile)],
      ["Seed", request.seed],
    ]),
    folded("The whole request", h("pre", {}, JSON.stringify(request, null, 2))),
  ];
}

function toolRow(job, path) {
  const again = to(`compose?from=${job.id}`, "Start from this batch", "button");
  if (!job.result) return row(again);
  const [format, box] = [select("Format", "format", EXPORTS), errorBox()];
  const chosen = format.querySelector("select");
  const save = action("Download", box, () => download(chosen.value === "archive" ? `${path}/archive` : `${path}/exports/${chosen.value}`));
  return [h("div", { class: "row level" }, to(`score?data=${job.id}`, "Score it", "button primary"), again, h("span", { class: "grow" }), format, save), box];
}

function filterFields(columns, chosen) {
  const given = Object.fromEntries(chosen);
  const names = [...new Set([...FIRST_FILTERS, ...Object.keys(columns)])].filter((name) => (columns[name] || given[name]) && !NO_FILTERS.includes(name));
  const label = (name, value) => (name === "view" && VIEWS[value]) || (value === "bona_fide" ? "bona fide" : value);
  const values = (name) => [...new Set([...(columns[name] ?? []), given[name]])].filter(Boolean).map((value) => [value, label(name, value)]);
  const element = fields(names.map((name) => select(titled(name), name, [["", "any"], ...values(name)])),
    input("Another column", "where", { placeholder: "age=42" }));
  for (const control of element.querySelectorAll("[name]")) control.value = given[control.name] ?? "";
  return element;
}
