// Composes a request for a batch, with a live preview.

import { get, listed, submit } from "./api.js";
import { chip, decimal, drafts, field, fields, form, group, input, keepDraft, number, select } from "./controls.js";
import { aside, button, columns, folded, go, h, heading, keepInAddress, panel, put, row } from "./dom.js";
import { action, check, clearFaults, errorBox, showError } from "./faults.js";
import { keepPeople, peopleFile } from "./people-file.js";
import { layerSwitches, picture, preview } from "./picture.js";
import { curl, draftOf, requestOf } from "./request.js";
import { ATTACKS, LABELS, VIEWS, bare, plain } from "./words.js";

const [LAST_PREVIEW, USUAL_COUNT] = [99, 100];
const KINDS = ["templates", "attacks", "portraits", "scenes", "profiles"];
const DATE_ORDERS = [["", "told from the file"], ["day-first", "3 April"], ["month-first", "March 4"]];

export async function compose(page, { signal, query }) {
  const stock = Object.fromEntries(await Promise.all(KINDS.map(async (kind) => [kind, await listed(kind, signal)])));
  const draft = await firstDraft(query, stock, signal);
  let [index, drawing, timer, fresh] = [0, new AbortController()];
  const people = peopleFile(() => ((fresh = true), step(-index)));
  const drawn = h("div", {},
    fields(decimal("Women, %", "women", { min: 0, max: 100, keys: "people.sex sex" }),
      number("Youngest", "youngest", { min: 0, max: 120 }), number("Oldest", "oldest", { min: 0, max: 120, keys: "people.age age" })),
    aside("Leave a box empty for a natural mix."));
  const uploaded = h("div", {}, people.element, fields(select(LABELS.date_order, "date_order", DATE_ORDERS),
    input(LABELS.encoding, "encoding", { placeholder: "told from the file" }), input(LABELS.sheet, "sheet", { placeholder: "of a workbook" })));
  const [box, stage, caption, command] = [errorBox(), h("div", { class: "stage" }), h("span", { class: "aside grow" }), h("pre", { hidden: true })];

  const fromFile = () => controls.elements.people.value === "file";

  async function asked() {
    check(controls);
    return [requestOf(controls, stock.attacks), fromFile() ? await people.file() : undefined];
  }

  // Rows decide the count themselves. Distributions may state one, and otherwise need one.
  function suitCount({ people: rows, count }) {
    const control = controls.elements.count;
    if (fresh) control.value = rows ? "" : (count ?? (control.value || USUAL_COUNT));
    control.required = !rows && !count;
    control.placeholder = rows ? "one for each row" : (count ?? "");
    if (fresh) controls.dispatchEvent(new Event("input"));
    fresh = false;
  }

  async function refresh() {
    drawing.abort();
    const own = AbortSignal.any([signal, (drawing = new AbortController()).signal]);
    uploaded.hidden = !(drawn.hidden = fromFile());
    let request, metadata;
    try {
      if (fromFile()) metadata = await people.file();
      const reading = Object.fromEntries(["encoding", "sheet"].map((name) => [name, controls.elements[name].value.trim() || undefined]));
      suitCount(metadata ? await people.show(metadata, reading, [], own) : {});
      [request] = await asked();
      put(command, curl(request, metadata));
      const [url, notes] = await preview(request, own, { metadata }, index);
      put(stage, picture(url, notes)).classList.remove("stale");
      put(caption, `Image ${index + 1} · ${notes.template} · ${notes.attack === "none" ? "bona fide" : notes.attack}`);
      clearFaults(box);
    } catch (error) {
      if (own.aborted) return;
      if (index > 0 && request) return step(-index); // past the last image
      stage.classList.add("stale");
      if (error.status === 413) {
        clearFaults(box);
        put(caption);
        return put(stage, aside("There is no preview. ", plain(error.message)));
      }
      showError(box, error);
      if (request && metadata) await people.show(metadata, request, error.errors ?? [], own).catch(people.clear);
      else if (!metadata) people.clear();
    }
  }

  function step(by) {
    index = Math.min(Math.max(index + by, 0), LAST_PREVIEW);
    return refresh();
  }

  const generate = action("Generate batch", box, async () => {
    const [request, metadata] = await asked();
    go(await submit("batches", request, { metadata }));
  }, "primary");
  const copy = action("Copy as curl", box, async () => {
    put(command, curl(...(await asked()))).hidden = false;
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(command.textContent); // only on localhost and over HTTPS
  });
  const arrow = (label, text, by) => button(text, () => step(by), { "aria-label": label });
  const controls = form(columns(
    h("div", {}, panels(stock, draft, drawn, uploaded)),
    h("div", { class: "sticky" }, panel("Preview", stage,
      row(arrow("Previous image", "←", -1), arrow("Next image", "→", 1), caption, layerSwitches(stage)),
      box, row(generate, copy, button("Start afresh", () => go("compose?afresh=1"), { class: "quiet" })), command))));

  controls.addEventListener("input", ({ target }) => {
    if (!target.name || target.type === "file") return;
    const tuned = target.name === "profile" && stock.profiles.find(({ name }) => name === target.value)?.template;
    if (tuned) for (const one of controls.elements.templates) one.checked = one.value === bare(tuned);
    fresh ||= target.name === "people";
    clearTimeout(timer);
    timer = setTimeout(refresh, 150);
  });
  addEventListener("focus", () => fromFile() && people.file().catch(refresh), { signal }); // back from an editor
  keepDraft(controls, "compose", draft);
  controls.querySelector("details").open = ["request", "profile", "splits"].some((name) => controls.elements[name].value);
  put(page, heading("Compose a batch", "Labelled documents of invented people. The preview is the very image that the batch will hold."), controls);
  await refresh();
}

// The address may name a batch to start from, or an asset to use.
async function firstDraft(query, stock, signal) {
  let draft = query.has("afresh") ? {} : drafts.get("compose");
  if (query.has("from")) {
    const request = await get(`/v1/batches/${encodeURIComponent(query.get("from"))}/request`, signal);
    const current = ["templates", "portraits", "scenes", "profiles"].flatMap((kind) => stock[kind].map((one) => `${one.name}@${one.version}`));
    draft = draftOf(request, stock.attacks, current);
    if (request.rows) await keepPeople(new File([JSON.stringify(request.rows)], `people-of-${query.get("from").slice(0, 6)}.json`));
  }
  for (const name of ["templates", "profile", "portraits", "scenes", "views"].filter((name) => query.has(name))) draft[name] = [query.get(name)];
  keepInAddress([]);
  return draft;
}

function panels({ templates, attacks, portraits, scenes, profiles }, draft, drawn, uploaded) {
  const names = (things, name) => [...things.map((thing) => thing.name), ...(draft[name] ?? []).filter((one) => one.includes("@"))];
  const share = (kind) => decimal(`${kind}, %`, `attacks.${kind}`, { min: 0, max: 100, placeholder: 0, hint: ATTACKS[kind] });
  return [
    panel(null, group("Templates", "templates template", row(names(templates, "templates").map((name) => chip("templates", name, name, name === "utopia-id"))))),
    panel(null, group("People", "people",
      row(chip("people", "drawn", "By distribution", true, "radio"), chip("people", "file", "From a file", false, "radio")),
      fields(number("Documents", "count", { value: USUAL_COUNT, min: 1 })), drawn, uploaded)),
    panel(null,
      group("Views", "views", row(Object.entries(VIEWS).map(([view, label]) => chip("views", view, label, view === "template")))),
      group("Sides", "sides", row(chip("sides", "front", "Front", true), chip("sides", "back", "Back")))),
    panel(null, group("Attacks", "attacks attack", aside("The share of the documents that gets each. The rest are bona fide, that is, genuine."),
      fields(attacks.map(share)), row(chip("paired", "yes", "Add each attack's untouched counterpart"), chip("masks", "yes", "Write masks")))),
    panel(null, folded("More settings", fields(
      number("Seed", "seed", { value: 0, min: 0 }),
      select("Splits", "splits", [["", "test only"], ["three", "70 / 15 / 15"]]),
      select("Profile", "profile", [["", "none"], ...names(profiles, "profile")]),
      select("Portraits", "portraits", names(portraits, "portraits")),
      select("Scenes", "scenes", names(scenes, "scenes")),
      field(LABELS.request, h("textarea", { name: "request", rows: 3, placeholder: '{"parameters": {"scan.dpi": 200}}' }),
        { wide: true, hint: "As JSON. These outrank the controls above." }),
    ))),
  ];
}
