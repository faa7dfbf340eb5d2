// Composes a request for a batch, with a live preview.

import { Refusal, key, listed, objectUrl, post, posting, send } from "./api.js";
import {
  action, aside, chip, errorBox, field, fields, form, go, h, heading, input, number, panel, put, row, select, showError,
} from "./dom.js";
import { layerSwitches, picture } from "./picture.js";

const SHOWN_LINES = 200;
const LAST_PREVIEW = 99;

export async function compose(page, { signal }) {
  const [templates, attacks, portraits, scenes, profiles] = await Promise.all(
    ["templates", "attacks", "portraits", "scenes", "profiles"].map(listed),
  );
  const names = (things) => things.map((thing) => thing.name);
  const lines = h("div", { class: "scroll lines" });
  const drawn = h("div", {},
    fields(number("Documents", "count", 100, 1), number("Women, %", "women", null, 0, 100),
      number("Youngest", "youngest", null, 0, 120), number("Oldest", "oldest", null, 0, 120)),
    aside("Leave a box empty for a natural mix."));
  const uploaded = h("div", { hidden: true },
    fields(input("CSV, TSV, XLSX or JSON: a row for each person, or distributions", "metadata", { type: "file" }, true),
      select("03/04/1990 is", "date_order", [["", "told from the file"], ["day-first", "3 April"], ["month-first", "March 4"]])),
    lines);
  const controls = form(
    panel("Templates", row(templates.map(({ name }) => chip("templates", name, name, name === "utopia-id")))),
    panel("People",
      row(chip("people", "drawn", "By distribution", true, "radio"), chip("people", "file", "From a file", false, "radio")),
      drawn, uploaded),
    panel("Views", row(chip("views", "template", "Template", true), chip("views", "scan", "Scan"),
      chip("views", "mobile", "Phone photo"), chip("sides", "front", "Front", true), chip("sides", "back", "Back"))),
    panel("Attacks",
      fields(attacks.map((kind) => input(`${kind}, %`, `attack:${kind}`, { type: "number", min: 0, max: 100, placeholder: 0 }))),
      row(chip("paired", "yes", "Add each attack's untouched twin"), chip("masks", "yes", "Write masks"))),
    panel(null, h("details", {}, h("summary", {}, "More settings"), fields(
      number("Seed", "seed", 0, 0),
      select("Splits", "splits", [["", "test only"], ["three", "70 / 15 / 15"]]),
      select("Profile", "profile", [["", "none"], ...names(profiles)]),
      select("Portraits", "portraits", names(portraits)),
      select("Scenes", "scenes", names(scenes)),
      field("Other keys of the request, as JSON",
        h("textarea", { name: "more", rows: 3, placeholder: '{"parameters": {"scan.dpi": 200}}' }), true),
    ))),
  );

  const [box, stage, caption] = [errorBox(), h("div", { class: "stage" }), h("span", { class: "aside grow" })];
  const command = h("pre", { hidden: true });
  let [index, drawing, timer] = [0, new AbortController()];

  async function refresh() {
    drawing.abort();
    const own = AbortSignal.any([signal, (drawing = new AbortController()).signal]);
    uploaded.hidden = !(drawn.hidden = controls.elements.people.value === "file");
    let metadata;
    try {
      let request;
      ({ request, metadata } = read(controls));
      put(command, curl(request, metadata));
      const options = { ...posting(request, { metadata }), signal: own };
      const [url, notes] = await Promise.all([
        objectUrl(`/v1/preview?index=${index}`, options),
        send(`/v1/preview/annotation?index=${index}`, options).then((answer) => answer.json()),
      ]);
      put(stage, picture(url, notes)).classList.remove("stale");
      put(caption, `Image ${index + 1} · ${notes.template} · ${notes.attack === "none" ? "bona fide" : notes.attack}`);
      put(box);
      await showLines(lines, metadata, []);
    } catch (error) {
      if (own.aborted) return;
      if (index > 0) return step(-index); // past the last image
      stage.classList.add("stale");
      showError(box, error);
      await showLines(lines, metadata, error.errors ?? []);
    }
  }

  function step(by) {
    index = Math.min(Math.max(index + by, 0), LAST_PREVIEW);
    return refresh();
  }

  controls.addEventListener("input", ({ target }) => {
    const tuned = target.name === "profile" && profiles.find(({ name }) => name === target.value)?.template;
    if (tuned) for (const one of controls.elements.templates) one.checked = one.value === tuned.split("@")[0];
    clearTimeout(timer);
    timer = setTimeout(refresh, 150);
  });
  const generate = action("Generate batch", box, async () => {
    const { request, metadata } = read(controls);
    go(`batches/${(await post("/v1/batches", request, { metadata })).id}`);
  }, "primary");
  const copy = action("Copy as curl", box, async () => {
    const { request, metadata } = read(controls);
    put(command, curl(request, metadata)).hidden = false;
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(command.textContent); // only on localhost and over HTTPS
  });
  const arrow = (label, text, by) => h("button", { "aria-label": label, onclick: () => step(by) }, text);
  put(page,
    heading("Compose a batch", "Labelled documents of invented people. The preview is the very image that the batch will hold."),
    h("div", { class: "columns" }, controls, h("div", { class: "sticky" }, panel("Preview", stage,
      row(arrow("Previous image", "←", -1), arrow("Next image", "→", 1), caption, layerSwitches(stage, false)),
      box, row(generate, copy), command))));
  await refresh();
}

function read(controls) {
  const data = new FormData(controls);
  const given = (name) => (data.get(name) ? Number(data.get(name)) : undefined);
  const request = { templates: data.getAll("templates"), views: data.getAll("views"), sides: data.getAll("sides") };
  let metadata;
  if (data.get("people") === "file") {
    [metadata] = controls.elements.metadata.files;
    if (!metadata) throw new Refusal({ detail: "choose a file of people" });
    request.date_order = data.get("date_order") || undefined;
  } else {
    const [women, min, max] = ["women", "youngest", "oldest"].map(given);
    const people = {};
    if (women !== undefined) people.sex = { choice: { F: women, M: 100 - women }, quota: true };
    if ((min ?? max) !== undefined) people.age = { uniform: [min ?? 18, max ?? 85] };
    Object.assign(request, { count: given("count") }, Object.keys(people).length && { people });
  }
  for (const name of data.keys()) {
    if (name.startsWith("attack:") && given(name)) (request.attacks ??= {})[name.slice(7)] = given(name) / 100;
  }
  for (const flag of ["paired", "masks"]) if (data.has(flag)) request[flag] = true;
  for (const name of ["profile", "portraits", "scenes"]) {
    if (controls.elements[name].selectedIndex > 0) request[name] = data.get(name);
  }
  if (data.get("splits")) request.splits = { train: 0.7, validation: 0.15, test: 0.15 };
  return { request: { ...request, seed: given("seed"), ...JSON.parse(data.get("more").trim() || "{}") }, metadata };
}

function curl(request, metadata) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const json = JSON.stringify(request);
  const body = metadata
    ? [`--form-string ${quoted(`request=${json}`)}`, `-F ${quoted(`metadata=@"${metadata.name.replace(/["\\]/g, "\\$&")}"`)}`]
    : ["-H 'Content-Type: application/json'", `-d ${quoted(json)}`];
  const signed = key.get() ? ['-H "Authorization: Bearer $SPECIMEN_API_KEY"'] : [];
  return [`curl ${quoted(`${location.origin}/v1/batches`)}`, ...signed, ...body].join(" \\\n  ");
}

// The file's first lines and its bad ones, each with its faults. Only in a text table is a row a line.
async function showLines(holder, file, errors) {
  const text = file && /\.(csv|tsv|txt|jsonl)$/i.test(file.name) ? (await file.text()).trimEnd().split(/\r\n?|\n/) : [];
  const faults = new Map(text.slice(0, 6).map((_, at) => [at + 1, []]));
  for (const error of errors.filter(({ row }) => row)) faults.set(error.row, [...(faults.get(error.row) ?? []), error]);
  const shown = [...faults].sort(([a], [b]) => a - b).slice(0, SHOWN_LINES);
  put(holder, h("table", {}, shown.map(([line, own]) => h("tr", { class: own.length > 0 && "bad" },
    h("td", {}, line),
    h("td", {}, h("code", {}, text[line - 1]), own.map(({ column, message }) => h("div", {}, column && `${column}: `, message)))))));
}
