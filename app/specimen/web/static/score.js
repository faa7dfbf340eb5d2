// Scores a batch with detectors, or takes a vendor's scores, and goes on to the report.

import { follow, get, listed, post } from "./api.js";
import { action, aside, badge, chip, errorBox, fields, form, go, h, heading, input, panel, put, row, select } from "./dom.js";
import { about } from "./jobs.js";

const DIRECTIONS = [["", "choose…"], ["attack", "an attack"], ["bona-fide", "bona fide"]];

export async function score(page, { signal, caller, id, reload }) {
  const [{ items }, datasets, detectors] = await Promise.all([get("/v1/batches?state=done"), listed("datasets"), listed("detectors")]);
  const sources = [...items.map((job) => [job.id, `${job.id.slice(0, 6)} · ${about(job)}`]), ...datasets.map(({ name }) => name)];
  const [box, addBox, progress] = [errorBox(), errorBox(), h("div")];

  async function scored(data, detector) {
    const job = await post("/v1/scorings", { data, detector });
    const line = progress.appendChild(row());
    const show = ({ state, waiting, progress: { fraction } }) =>
      put(line, detector, badge(state), h("span", { class: "grow" }, h("progress", { value: fraction })), waiting);
    const { result, error } = await follow(`/v1/scorings/${job.id}`, show, signal);
    if (!result) throw new Error(error ?? "the scoring was cancelled");
    return job.id;
  }

  async function start() {
    const asked = new FormData(scoring);
    const [data, names, scores] = [asked.get("data"), asked.getAll("detectors"), [...scoring.elements.scores.files]];
    if (!names.length && !scores.length) throw new Error("choose a detector, or a vendor's scores file");
    if (scores.length && !asked.get("higher_means")) throw new Error("say what a higher score means in the vendor's file");
    const [key] = scoring.elements.key.files;
    if (key && (names.length || !scores.length)) throw new Error("a blind pack's key goes with vendors' files alone");
    put(progress);
    const scorings = await Promise.all(names.map((name) => scored(data, name)));
    const higher_means = [...names.map(() => "attack"), ...scores.map(() => asked.get("higher_means"))];
    go(`evaluations/${(await post("/v1/evaluations", { data: key ? undefined : data, scorings, higher_means }, { scores, key })).id}`);
  }

  const scoring = form(panel("Score and report", sources.length === 0 ? aside("First ", h("a", { href: "#/compose" }, "compose a batch"), " with some attacks.") : [
    fields(select("Batch or uploaded data", "data", sources, true)),
    detectors.length ? row(detectors.map(({ name }) => chip("detectors", name, name, detectors.length === 1))) : aside("There are no detectors yet."),
    h("details", {}, h("summary", {}, "Scores that a vendor sent back"), fields(
      input("Scores files", "scores", { type: "file", multiple: true }, true), select("A higher score means", "higher_means", DIRECTIONS),
      input("The key, if they scored a blind pack", "key", { type: "file" }, true))),
    box, row(action("Score and report", box, start, "primary")), progress]));
  if (items.some((job) => job.id === id)) scoring.elements.data.value = id;

  const adding = form(panel("Add a detector",
    fields(input("Name", "name"), select("Its higher score means", "higher_means", DIRECTIONS),
      caller.role === "operator" && input("A service's URL, with the DeepID contract", "url", { type: "url" }, true),
      input("An ONNX model", "file", { type: "file", accept: ".onnx" }, true)),
    addBox,
    row(action("Add detector", addBox, async () => {
      const { name, url, higher_means, file } = adding.elements;
      const request = { name: name.value, url: url?.value || undefined, higher_means: higher_means.value || undefined };
      await post("/v1/detectors", request, { file: file.files[0] }).then(reload);
    }))));
  put(page, heading("Score a detector", "Error rates by ISO/IEC 30107-3, for each attack and each group of people."),
    h("div", { class: "columns" }, scoring, adding));
}
