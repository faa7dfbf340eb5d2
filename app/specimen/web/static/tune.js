// Uploads samples, starts a tuning, and shows its search.

import { fault, get, isUnanswered, listed, post, submit } from "./api.js";
import { chosenDetectors, dataOptions, detectorChoices, privateImages, referenceOf, withDetector } from "./choices.js";
import { drafts, fields, filePicker, form, keepDraft, nameInput, number, select, valuesOf } from "./controls.js";
import { aside, columns, go, h, heading, keepInAddress, panel, put, row, svg, table, to } from "./dom.js";
import { action, check, errorBox } from "./faults.js";
import { claim, consent, freeName, takenNames } from "./questions.js";
import { fileButtons, report } from "./results.js";
import { bare, plain } from "./words.js";

export async function tune(page, { signal, query, reload }) {
  const [datasets, templates, detectors, taken] = await Promise.all([
    ...["datasets", "templates", "detectors"].map((kind) => listed(kind, signal)), takenNames(["profiles", "templates"], signal)]);
  const box = errorBox();

  function read() {
    const { text, number } = valuesOf(controls);
    const [name, template, samples] = [text("name"), text("template"), datasets.find(({ name }) => name === text("samples"))];
    const guides = chosenDetectors(controls, detectors).map(referenceOf);
    return { samples: referenceOf(samples), name, template, import_as: template ? undefined : name, trials: number("trials"), guides };
  }

  async function start() {
    check(controls);
    const kinds = read().template ? ["profiles"] : ["profiles", "templates"];
    if (!isUnanswered("tunings", read()) && !(await claim(kinds, controls.elements.name, signal))) return;
    const samples = datasets.find(({ name }) => name === controls.elements.samples.value);
    const leaving = [privateImages(samples), "copies of them that Specimen draws, with the same names and numbers: up to 1,000 images in all"];
    if (!(await consent(chosenDetectors(controls, detectors), leaving, true))) return;
    const job = await submit("tunings", read());
    drafts.set("tune", { ...drafts.get("tune"), name: undefined });
    go(job);
  }

  const newest = datasets.toSorted((a, b) => new Date(b.created_at) - new Date(a.created_at));
  const controls = form(panel("2. Tuning", datasets.length === 0 ? aside("Upload samples first.") : [
    fields(select("Samples", "samples", dataOptions(newest)),
      select("Template", "template", [["", "import from the samples"], ...templates.map(({ name }) => name)]),
      nameInput("Profile's name", { value: freeName("tuned", taken), keys: "import_as" }),
      number("Trials", "trials", { min: 0, max: 1000, placeholder: "automatic" })),
    detectorChoices("Guides", "guides", detectors, "tune", "Optional. The tuning seeks documents that a guide judges as it judges your samples."),
    box, row(action("Start tuning", box, start, "primary"))]));
  keepDraft(controls, "tune", withDetector(drafts.get("tune"), query));
  keepInAddress([]);
  put(page, heading("Tune on your samples", "Find the fonts, inks, blur and compression of your own documents, and keep them as a profile."),
    columns(uploadForm(datasets, signal, reload), controls));
}

function uploadForm(datasets, signal, reload) {
  const [box, zip] = [errorBox(), filePicker("Zip of samples", "file", { accept: ".zip" })];
  const upload = action("Upload", box, async () => {
    check(controls);
    const file = await zip.file();
    if (!file) throw fault("file", "choose a zip");
    if (!(await claim(["datasets"], controls.elements.name, signal))) return;
    const { name } = await post("/v1/datasets", { name: controls.elements.name.value }, { file });
    drafts.set("tune", { ...drafts.get("tune"), samples: [name] });
    reload();
  });
  const controls = form(panel("1. Samples",
    aside("A zip of 2 to 40 images with their boxes: a SIDTD or MIDV-2020 folder, images with VIA or COCO, or a batch. " +
      "They stay on this service, and the page asks before any goes to a vendor."),
    fields(zip.element, nameInput("Call them", { value: freeName("samples", datasets.map(({ name }) => name)) })), box, row(upload),
    datasets.length > 0 && table(["Name", "Bona fide", "Attacks", "Unlabelled"],
      datasets.map(({ name, labels }) => [to(`library/datasets/${name}`, name), labels.bona_fide ?? 0, labels.attack ?? 0, labels.unlabelled ?? 0]))));
  return controls;
}

export function tuningView(body, { path, signal, box }) {
  const [search, outcome] = [h("div"), h("div")];
  put(body, panel("Search", search), outcome);
  return async (job) => {
    const { trials } = await get(`${path}/trials`, signal);
    const whole = trials.filter((trial) => trial.objective !== null && trial.samples === trials[0].samples);
    const before = job.request.import_as ? "The template is imported first. Then its fonts, positions and compression are measured." : "Fonts, positions and compression are measured first.";
    put(search, whole.length > 1 ? chart(whole) : aside(job.result ? "There was nothing to search for." : before));
    if (!job.result) return;
    const { profile, template } = job.result;
    put(outcome, panel(`Profile ${bare(profile)}`, figures(job.result),
      row(to(`compose?profile=${profile}${template ? `&templates=${bare(template)}` : ""}`, "Compose with it", "button primary"), fileButtons(job, box)),
      h("p", { class: "caution" }, "The report below shows your samples. Do not hand it on.")), await report(job, signal));
  };
}

function chart(trials) {
  const values = trials.map((trial) => trial.objective);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (trial) => 64 + (680 * trial.number) / Math.max(trials.at(-1).number, 8);
  const y = (value) => 170 - (150 * (value - low)) / (high - low || 1);
  const best = trials.map((trial, at) => `${at ? `H${x(trial)}V` : `M${x(trial)},`}${y(Math.max(...values.slice(0, at + 1)))}`);
  return [
    svg("svg", { class: "chart", viewBox: "0 0 760 190", role: "img", "aria-label": "The objective at each trial" },
      [low, high].map((value) => [svg("line", { x1: 56, x2: 750, y1: y(value), y2: y(value) }), svg("text", { x: 0, y: y(value) + 4 }, value.toFixed(4))]),
      svg("path", { d: best.join("") }), trials.map((trial) => svg("circle", { cx: x(trial), cy: y(trial.objective), r: 4 }))),
    aside(`Trial ${trials.at(-1).number}. The objective was ${values[0].toFixed(4)} after the direct fits; the best so far is ${high.toFixed(4)}.`),
  ];
}

function figures({ before, after, held_out, remarks }) {
  const line = (title, pick) => [title, ...[before, after].map((one) => pick(one)?.toFixed(3) ?? "–")];
  return [
    after && table([held_out ? `On ${held_out} samples held out` : "On the samples tuned on, which flatter it", "Untuned", "Tuned"], [
      line("SSIM of the text fields", (one) => one.field_ssim), line("SSIM of the card", (one) => one.ssim),
      ...Object.keys(after.consistency).map((name) => line(`Consistency with ${name}`, (one) => one.consistency[name]))]),
    remarks.map((remark) => aside(plain(remark))),
  ];
}
