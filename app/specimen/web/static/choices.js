// The controls that Benchmark, Score and Tune share.

import { choice, decimal, fields, group, valuesOf } from "./controls.js";
import { aside, h, to } from "./dom.js";
import { counted } from "./words.js";

export const referenceOf = ({ name, version }) => `${name}@${version}`;
export const whereItRuns = ({ vendor, what }) => (vendor ? `A vendor: images are sent to ${vendor.url}` : `Runs here: ${what.replace(/^onnx/, "an ONNX model")}`);

// None is chosen at first. `back` is the screen to return to after adding one.
export const detectorChoices = (title, keys, detectors, back, note) =>
  group(title, `detectors ${keys}`, note && aside(note),
    h("div", { class: "choices" }, detectors.map((one) => choice("detectors", one.name, one.name, whereItRuns(one)))),
    h("p", {}, to(`add-detector?back=${back}`, "Add a vendor or a model")));

export const chosenDetectors = (controls, detectors) => detectors.filter(({ name }) => valuesOf(controls).all("detectors").includes(name));

export const dataOptions = (datasets) => datasets.map(({ name, images }) => [name, `${name} · ${counted(images, "image")}`]);
export const privateImages = ({ name, images }) => `your uploaded data ${name}: ${counted(images, "image")}`;

export const passMarks = () =>
  group("Pass marks", "fail_above", aside("Optional. Give the highest rates that you accept, and the report says whether each detector passes."), fields(
    decimal("Attacks accepted, %", "apcer", { min: 0, max: 100, hint: "APCER, of the worst kind" }),
    decimal("Genuine rejected, %", "bpcer", { min: 0, max: 100, hint: "BPCER" })));

export function limitsOf(controls) {
  const { number } = valuesOf(controls);
  const given = ["apcer", "bpcer"].filter((name) => number(name) !== undefined);
  return given.length ? Object.fromEntries(given.map((name) => [name, number(name) / 100])) : undefined;
}

// A draft with the detector that the address names, as after adding one.
export const withDetector = (draft, query) => (query.has("detector") ? { ...draft, detectors: [query.get("detector")] } : draft);
