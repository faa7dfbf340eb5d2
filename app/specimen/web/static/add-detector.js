// Adds a vendor's service or an ONNX model.

import { fault, post } from "./api.js";
import { choice, decimal, fields, filePicker, form, group, input, nameInput, number, select, valuesOf } from "./controls.js";
import { aside, badge, folded, go, h, heading, panel, put, row } from "./dom.js";
import { action, check, errorBox } from "./faults.js";
import { claim } from "./questions.js";
import { DIRECTIONS, LABELS, plain, rounded } from "./words.js";

const BACK = ["benchmark", "score", "tune"];
const BEARER = "Authorization: Bearer";
const VENDOR = { text: ["url", "field", "score_path", "attack_verdict", "bona_fide_verdict"], number: ["timeout", "rate", "concurrency"] };
const MODEL = { text: ["size", "mean", "std", "output", "output_name"], number: ["column"] };

export function addDetector(page, { signal, caller, query }) {
  const [box, outcome, mayAddUrl] = [errorBox(), h("div", { role: "status" }), caller.role === "operator"];
  const model = filePicker("ONNX model", "file", { accept: ".onnx" });
  const isVendor = () => controls.elements.source.value === "vendor";

  function read() {
    check(controls);
    const values = valuesOf(controls);
    const request = { name: values.text("name"), higher_means: values.text("higher_means"), threshold: values.number("threshold") };
    for (const [type, names] of Object.entries(isVendor() ? VENDOR : MODEL)) for (const name of names) request[name] = values[type](name);
    if (!request.higher_means && !request.attack_verdict) throw fault("higher_means", "choose one; vendors differ, so it is never guessed");
    if (!isVendor()) return request;
    const [secret, [header, scheme = ""]] = [values.text("secret"), (values.text("key_header") ?? BEARER).split(/:\s*/)];
    const range = values.text("score_range")?.match(/-?\d*\.?\d+/g)?.map(Number);
    return { ...request, score_range: range, headers: secret && { [header]: `${scheme} ${secret}`.trim() } };
  }

  const trial = action("Try one generated image", box, () => showTrial(outcome, "/v1/detectors/trial", read()));
  const add = action("Add detector", box, async () => {
    read();
    const file = isVendor() ? undefined : await model.file();
    if (!isVendor() && !file) throw fault("file", "choose the model's file");
    if (!(await claim(["detectors"], controls.elements.name, signal))) return;
    const { name } = await post("/v1/detectors", read(), { file });
    go(BACK.includes(query.get("back")) ? `${query.get("back")}?detector=${name}` : `library/detectors/${name}`);
  }, "primary");

  const only = (source, ...children) => h("div", { "data-source": source }, children);
  const controls = form(panel(null,
    group("What is it?", "source", h("div", { class: "choices" },
      mayAddUrl && choice("source", "vendor", "A vendor's service", "Specimen sends it each image, and reads a score from its answer.", true, "radio"),
      choice("source", "model", "An ONNX model", "It runs here, and no image leaves.", !mayAddUrl, "radio")),
    !mayAddUrl && aside("Only this service's operator can add a vendor.")),
    fields(nameInput("Name", { placeholder: "acme" })),
    only("vendor", fields(
      input("Address", "url", { type: "url", required: true, wide: true, placeholder: "https://api.example.com/detect" })), fields(
      input(LABELS.header, "secret", { type: "password", autocomplete: "off", keys: "header headers", hint: "It is never shown again." }),
      input("Sent in the header", "key_header", { value: BEARER, list: "headers", hint: "Or another, such as X-API-Key." }),
      decimal(LABELS.timeout, "timeout", { placeholder: 30, min: 0.1, max: 3600, hint: "For one image." })),
    h("datalist", { id: "headers" }, [BEARER, "X-API-Key"].map((value) => h("option", { value })))),
    only("model", fields(model.element)),
    fields(select(LABELS.higher_means, "higher_means", [["", "choose…"], ...DIRECTIONS]),
      decimal(LABELS.threshold, "threshold", { hint: "On its own scale, if it has one." })),
    only("vendor", folded("Limits, and another form of answer", vendorFields())),
    only("model", folded("What the model takes and gives", modelFields())),
    box, outcome, row(add, only("vendor", trial))));

  function suit() {
    for (const part of controls.querySelectorAll("[data-source]")) part.hidden = part.dataset.source !== controls.elements.source.value;
    put(outcome);
  }
  controls.addEventListener("input", suit);
  suit();
  put(page, h("div", { class: "single" }, heading("Add a detector", "It can then be benchmarked, and compared with others."), controls));
}

const vendorFields = () => fields(
  decimal(LABELS.rate, "rate", { min: 0.001, placeholder: "no limit" }),
  number("Requests at a time", "concurrency", { min: 1, max: 64, placeholder: 4 }),
  input(LABELS.field, "field", { placeholder: "image", pattern: "[\\w.\\[\\]\\-]+", title: "Use letters, digits and . _ - [ ]" }),
  input(LABELS.score_path, "score_path", { placeholder: "score", hint: "Such as result.0.score" }),
  input(LABELS.score_range, "score_range", { placeholder: "0 to 100", pattern: " *-?[\\d.]+ +(to +)?-?[\\d.]+ *", title: "Write two numbers, as in 0 to 100" }),
  input("Its word for an attack", "attack_verdict", { hint: "If it gives no scores." }),
  input("Its word for genuine", "bona_fide_verdict"));

const modelFields = () => [aside("Leave these empty unless you are asked for one."), fields(
  input(LABELS.size, "size", { placeholder: "224x224" }),
  input(LABELS.mean, "mean", { placeholder: "0.485, 0.456, 0.406" }),
  input(LABELS.std, "std", { placeholder: "0.229, 0.224, 0.225" }),
  select(LABELS.output, "output", [["", "told from the model"], "logits", ["score", "a score"]]),
  input(LABELS.output_name, "output_name"),
  number(LABELS.column, "column", { min: 0, placeholder: "the last" }))];

export async function showTrial(holder, path, request) {
  put(holder, aside("Waiting for its answer…"));
  const { score, verdict, fault: cause, seconds } = await post(path, request).finally(() => put(holder));
  const judged = verdict && `, which means ${verdict === "attack" ? "an attack" : "genuine"} at its threshold`;
  put(holder, h("p", { class: "trial" }, cause
    ? [badge("failed", "no score"), " ", plain(cause.replace(/^(\S+) \((.*)\)/, "$2 ($1)").replace("add it again with", "give it"))]
    : [badge("done", "it works"), ` It gave a generated bona fide scan the score ${rounded(score)}`, judged, `, in ${seconds} seconds.`]));
}
