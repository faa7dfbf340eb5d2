// Scores images with detectors, takes the scores that vendors sent back, and starts one job that reports on all.

import { about } from "./about.js";
import { fault, get, listed, submit } from "./api.js";
import { chosenDetectors, dataOptions, detectorChoices, limitsOf, passMarks, privateImages, referenceOf, withDetector } from "./choices.js";
import { decimal, drafts, fields, filePicker, form, group, input, keepDraft, options, select, unchanged, valuesOf } from "./controls.js";
import { aside, button, columns, go, h, heading, keepInAddress, panel, put, row, to } from "./dom.js";
import { action, check, errorBox } from "./faults.js";
import { consent, freeName } from "./questions.js";
import { DIRECTIONS, LABELS, counted } from "./words.js";

const [KEY_FILE, OWN_LABELS] = [":key", ":own"];

export async function score(page, { signal, query }) {
  const [batches, datasets, detectors] = await Promise.all([finishedBatches(query.get("data"), signal), listed("datasets", signal), listed("detectors", signal)]);
  const [box, sent] = [errorBox(), scoresFiles()];
  const keyFile = filePicker("The key", "key_file", { hint: "The key to a blind pack, or any table of file names and labels." });

  async function start() {
    check(controls);
    const { text } = valuesOf(controls);
    const [chosen, files, source] = [chosenDetectors(controls, detectors), await sent.read(), text("key")];
    const [batch, uploaded, samples] = [batches.find(({ id }) => id === source), ...[source, text("samples")].map((one) => datasets.find(({ name }) => name === one))];
    const key = source === KEY_FILE ? await keyFile.file() : undefined;
    if (!chosen.length && !files.length) throw fault("detectors", "choose a detector, or add a file of scores");
    if (chosen.length && !batch && !uploaded) throw fault("key", "a detector needs images; choose a batch or uploaded data");
    if (samples && !chosen.length) throw fault("samples", "a forecast needs a detector that can score them");
    if (source === KEY_FILE && !key) throw fault("key_file", "choose the key");
    const leaving = [batch && `${counted(batch.result.images, "generated image")} of invented people`, uploaded && privateImages(uploaded),
      samples && privateImages(samples), samples && "altered copies of some of these, for the report's checks"];
    if (!(await consent(chosen, leaving, uploaded || samples))) return;
    const request = { key: batch?.id ?? (uploaded && referenceOf(uploaded)), score_with: chosen.map(referenceOf), fail_above: limitsOf(controls) };
    if (samples) Object.assign(request, { samples: referenceOf(samples), detectors: request.score_with });
    for (const name of files.length ? ["names", "higher_means", "own_thresholds"] : []) request[name] = files.map((one) => one[name]);
    go(await submit("evaluations", request, { scores: files.map(({ file }) => file), key }));
  }

  const kinds = [
    ["Generated batches", batches.map((job) => [job.id, `${job.id.slice(0, 6)} · ${about("batches", job).join(" · ")}`])],
    ["Uploaded data (private)", dataOptions(datasets)],
    ["For scores files alone", [[KEY_FILE, "A key file"], [OWN_LABELS, "The scores files hold the labels"]]],
  ].filter(([, items]) => items.length).map(([label, items]) => h("optgroup", { label }, options(items)));
  const controls = form(columns(
    h("div", {},
      panel("What to test on", fields(select(LABELS.key, "key", [["", "choose…"], ...kinds], { wide: true, required: true }), keyFile.element),
        batches.length === 0 && aside("There is no batch yet. ", to("compose", "Compose one"), " with some attacks, or ", to("benchmark", "run a benchmark"), ", which brings its own.")),
      panel(null, detectorChoices("Detectors", "score_with", detectors, "score")),
      panel(null, sent.element)),
    h("div", { class: "sticky" }, panel(null, passMarks(),
      datasets.length > 0 && fields(select("Your real samples", "samples", [["", "none"], ...dataOptions(datasets)],
        { wide: true, hint: "With a few, the report forecasts the rates on your real documents." })),
      box, row(action("Score and report", box, start, "primary"))))));
  const suit = () => (keyFile.element.hidden = controls.elements.key.value !== KEY_FILE);
  controls.addEventListener("input", suit);
  keepDraft(controls, "score", { key: batches.slice(0, 1).map(({ id }) => id), ...withDetector(drafts.get("score"), query), ...(query.has("data") && { key: [query.get("data")] }) });
  keepInAddress([]);
  suit();
  put(page, heading("Score detectors", "Error rates by ISO/IEC 30107-3 on images that you choose, for each attack and each group of people."), controls);
}

// The newest, and the one that was asked for, however old it is.
async function finishedBatches(wanted, signal) {
  const { items } = await get("/v1/jobs?kind=batches&state=done&limit=200", signal);
  const older = /^[0-9a-f]{16}$/.test(wanted) && !items.some(({ id }) => id === wanted) && (await get(`/v1/batches/${wanted}`, signal).catch(() => null));
  return older?.result ? [...items, older] : items;
}

// Each file has its own name, direction and threshold. A file that is chosen again keeps them.
function scoresFiles() {
  const [list, held] = [h("div", { class: "files" }), new Set()];
  let count = 0;

  // Two vendors may both call their file scores.csv, so only one that can no longer be read was mended.
  async function add(file) {
    for (const earlier of [...held].filter((one) => one.file.name === file.name)) {
      if (await unchanged(earlier.file).then(() => false, () => true)) return (earlier.file = file);
    }
    const [at, taken] = [count++, [...held].map(({ element }) => element.querySelector("input").value)];
    const drop = button("Remove", () => (held.delete(entry), entry.element.remove()), { class: "quiet", "aria-label": `Remove ${file.name}` });
    const entry = { file, at, element: group(file.name, `file-${at}`, fields(
      input("Call it", `name-${at}`, { required: true, maxlength: 100, value: freeName(file.name.replace(/\.\w+$/, ""), taken) }),
      select(LABELS.higher_means, `direction-${at}`, [["", "choose…"], ...DIRECTIONS], { required: true }),
      decimal(LABELS.threshold, `threshold-${at}`, { placeholder: "if they gave one" })), drop) };
    held.add(entry);
    list.append(entry.element);
  }

  const picker = filePicker("Scores files", "scores", {
    multiple: true,
    hint: "CSV, XLSX or JSON, with a file name and a score or a verdict for each image.",
    keys: "names",
    onchoose: (files) => files.forEach(add),
  });
  return {
    element: [h("h2", {}, "Scores that vendors sent back"), picker.element, list],
    read: () => Promise.all([...held].map(async ({ file, element, at }) => {
      const { text, number } = valuesOf(element.form);
      return { file: await unchanged(file, `file-${at}`), names: text(`name-${at}`), higher_means: text(`direction-${at}`), own_thresholds: number(`threshold-${at}`) ?? null };
    })),
  };
}
