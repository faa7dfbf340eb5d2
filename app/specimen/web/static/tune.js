// Uploads samples, starts a tuning, and shows its search.

import { follow, get, listed, post, send } from "./api.js";
import { action, aside, chip, errorBox, fields, form, go, h, heading, input, number, panel, put, row, select, svg, table } from "./dom.js";
import { fileButtons, report } from "./results.js";

export async function tune(page, { signal, reload }) {
  const [datasets, templates, detectors] = await Promise.all(["datasets", "templates", "detectors"].map(listed));
  const [uploadBox, tuneBox, stage] = [errorBox(), errorBox(), aside()];
  const removal = ({ name }) => action("Delete", uploadBox, async () => {
    if (confirm(`Delete ${name}, and every job that read it?`)) await send(`/v1/datasets/${name}`, { method: "DELETE" }).then(reload);
  }, "danger");
  const uploading = form(panel("1. Samples",
    aside("A zip of 2 to 40 images with their boxes: a SIDTD or MIDV-2020 folder, images with VIA or COCO, or a batch. Samples stay private."),
    fields(input("Zip of samples", "file", { type: "file", accept: ".zip" }, true), input("Call them", "name", { value: "samples" })),
    uploadBox,
    row(action("Upload", uploadBox, async () => {
      const { file, name } = uploading.elements;
      await post("/v1/datasets", { name: name.value }, { file: file.files[0] }).then(reload);
    })),
    datasets.length > 0 && table(["Name", "Bona fide", "Attacks", "Unlabelled", ""],
      datasets.map((one) => [one.name, one.labels.bona_fide ?? 0, one.labels.attack ?? 0, one.labels.unlabelled ?? 0, removal(one)]))));

  async function start() {
    const data = new FormData(tuning);
    const [samples, name] = [data.get("samples"), data.get("name")];
    let template = data.get("template");
    if (!template) {
      const { id } = await post("/v1/imports", { data: samples, name });
      const job = await follow(`/v1/imports/${id}`, ({ state }) => put(stage, `Importing the template: ${state}`), signal);
      if (!job.result) throw new Error(job.error ?? "the import was cancelled");
      template = name;
    }
    const trials = data.get("trials") ? Number(data.get("trials")) : undefined;
    go(`tunings/${(await post("/v1/tunings", { samples, template, name, trials, guides: data.getAll("guides") })).id}`);
  }

  const newest = datasets.toSorted((a, b) => new Date(b.created_at) - new Date(a.created_at));
  const tuning = form(panel("2. Tuning", datasets.length === 0 ? aside("Upload samples first.") : [
    fields(select("Samples", "samples", newest.map(({ name }) => name)),
      select("Template", "template", [["", "import from the samples"], ...templates.map(({ name }) => name)]),
      input("Profile's name", "name", { value: "tuned" }), number("Trials", "trials", null, 0, 1000)),
    aside("Guides are detectors that should give a twin the verdict that they give its sample. A vendor's is sent your samples."),
    row(detectors.map(({ name }) => chip("guides", name))),
    tuneBox, row(action("Start tuning", tuneBox, start, "primary"), stage)]));
  put(page, heading("Tune on your samples", "Find the fonts, inks, blur and compression of your own documents, and keep them as a profile."),
    h("div", { class: "columns" }, uploading, tuning));
}

export function tuningView(body, { path, signal, box }) {
  const [search, outcome] = [h("div"), h("div")];
  put(body, panel("Search", search), outcome);
  return async (job) => {
    const { trials } = await get(`${path}/trials`, signal);
    const whole = trials.filter((trial) => trial.objective !== null && trial.samples === trials[0].samples);
    put(search, whole.length ? chart(whole) : aside(job.result ? "There was nothing to search for." : "Fonts, positions and compression are measured first."));
    if (job.result) put(outcome, panel(`Profile ${job.result.profile}`, figures(job.result), row(fileButtons(job, box))), await report(`${path}/report`));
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
    remarks.map((remark) => aside(remark)),
  ];
}
