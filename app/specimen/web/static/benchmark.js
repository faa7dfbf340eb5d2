// Starts a benchmark, lists the earlier results, and compares two of them.

import { fault, get, listed, submit } from "./api.js";
import { chosenDetectors, dataOptions, detectorChoices, limitsOf, passMarks, privateImages, referenceOf, withDetector } from "./choices.js";
import { choice, drafts, fields, form, group, keepDraft, select, valuesOf } from "./controls.js";
import { aside, badge, columns, folded, go, h, heading, keepInAddress, panel, put, row, table, to } from "./dom.js";
import { action, check, errorBox } from "./faults.js";
import { consent } from "./questions.js";
import { bare, capital, counted, figure, percent, shortVersion, when } from "./words.js";

const [BUNDLED, FIRST_SUITE] = ["baseline", "quick"];

export async function benchmark(page, { signal, query }) {
  const [detectors, suites, profiles, datasets] = await Promise.all(["detectors", "suites", "profiles", "datasets"].map((kind) => listed(kind, signal)));
  const [{ items: latest }, ...histories] = await Promise.all([get("/v1/jobs?kind=benchmarks&limit=20", signal),
    ...detectors.map(({ name }) => get(`/v1/detectors/${name}/benchmarks?limit=100`, signal))]);
  const results = histories.flatMap(({ items }) => items).toSorted((a, b) => new Date(b.ended_at) - new Date(a.ended_at));
  const box = errorBox();

  async function start() {
    check(controls);
    const { text } = valuesOf(controls);
    const [chosen, samples] = [chosenDetectors(controls, detectors), datasets.find(({ name }) => name === text("samples"))];
    if (!chosen.length) throw fault("detectors", "choose at least one");
    const { images } = suites.find(({ name }) => name === text("suite"));
    const leaving = [`the ${text("suite")} suite: up to ${counted(images, "generated image")} of invented people`,
      samples && privateImages(samples), samples && "altered copies of some of these, for the report's checks"];
    if (!(await consent(chosen, leaving, samples))) return;
    go(await submit("benchmarks", {
      detectors: chosen.map(referenceOf), suite: text("suite"), profile: text("profile"), samples: samples && referenceOf(samples), fail_above: limitsOf(controls),
    }));
  }

  const controls = form(columns(
    panel(null, detectorChoices("1. Detectors", "", detectors, "benchmark", "Choose several to rank them on the same images.")),
    panel(null,
      group("2. Test", "suite", h("div", { class: "choices" }, suites.map(({ name, about, images }) =>
        choice("suite", name, `${capital(name)} · ${figure(images)} images`, about, name === FIRST_SUITE, "radio")))),
      h("div", { class: "more" }, folded("Pass marks, and your own documents", passMarks(), fields(
        select("Make images like", "profile", [["", "the bundled templates"], ...profiles.map(({ name }) => [name, `the profile ${name}`])], { wide: true }),
        select("Your real samples", "samples", [["", "none"], ...dataOptions(datasets)],
          { wide: true, hint: "With a few, the report forecasts the rates on your real documents." })))),
      box, row(action("Run benchmark", box, start, "primary")))));
  keepDraft(controls, "benchmark", withDetector(drafts.get("benchmark"), query));
  controls.querySelector("details").open = ["apcer", "bpcer", "profile", "samples"].some((name) => controls.elements[name].value);
  keepInAddress([["history", query.get("history")]]);
  const running = latest.filter(({ state }) => state === "queued" || state === "running");
  const history = results.length > 0 && historyPanel(results, query.get("history"));
  put(page,
    heading("Benchmark a detector", "How often does it accept a forgery, and how often does it reject a genuine document?"),
    latest.length === 0 && detectors.some(({ name, vendor }) => name === BUNDLED && !vendor) && welcome(),
    running.map((job) => panel(null, badge(job.state), " ", to(`benchmarks/${job.id}`, `The benchmark of ${job.request.detectors.map(bare).join(", ")}`))),
    controls, history);
  if (history && query.has("history")) history.scrollIntoView();
}

function welcome() {
  const box = errorBox();
  const start = async () => go(await submit("benchmarks", { detectors: [BUNDLED], suite: FIRST_SUITE }));
  return h("section", { class: "panel welcome" }, h("h2", {}, "See a report first"),
    h("p", {}, "Specimen makes identity documents of invented people, forges some of them, and counts a detector's mistakes by ISO/IEC 30107-3. " +
      "Try it on baseline, a simple detector that comes with it, to see what you would get for yours. Nothing leaves this service."),
    row(action("Benchmark the baseline detector", box, start, "primary"), to("add-detector?back=benchmark", "Add your own detector", "button")), box);
}

function historyPanel(results, wanted) {
  const names = [...new Set(results.map(({ detector }) => bare(detector)))];
  const [box, list, filter] = [errorBox(), h("div"), select("Detector", "history", [["", "all"], ...names])];
  const shown = filter.querySelector("select");
  const cellsOf = (one) => [
    h("label", { class: "pick" }, h("input", { type: "checkbox", name: "results", value: results.indexOf(one) }),
      h("span", {}, h("b", {}, bare(one.detector)), h("small", {}, `version ${shortVersion(one.detector)} · ${when(one.ended_at)}`))),
    [one.suite, h("small", {}, `images ${one.fingerprint.slice(0, 6)}`)], percent(one.apcer), percent(one.bpcer), percent(one.eer),
    [to(`benchmarks/${one.id}`, "Report"), one.passed === false && [" ", badge("failed", "did not pass")]],
  ];
  const show = () => put(list, table(["Result", "Test", "Attacks accepted", "Genuine rejected", "Equal error rate", ""],
    results.filter(({ detector }) => !shown.value || bare(detector) === shown.value).map(cellsOf)));

  async function compare() {
    const [newer, older, ...more] = valuesOf(controls).all("results").map((place) => results[place]);
    if (!older || more.length) throw new Error("tick two results to compare them");
    if (newer.fingerprint !== older.fingerprint) throw new Error("these two were run on different images; tick two with the same code under Test");
    go(await submit("evaluations", { scores: [`${newer.id}/${newer.detector}`], baseline: [`${older.id}/${older.detector}`] }));
  }

  const controls = form(panel("History", fields(filter), list,
    aside("Attacks accepted is the APCER of the worst kind. Each report gives these rates with their intervals."),
    box, row(action("Compare the two ticked", box, compare))));
  shown.value = names.includes(wanted) ? wanted : "";
  shown.addEventListener("change", () => (keepInAddress([["history", shown.value]]), show()));
  show();
  return controls;
}
