// What changed between two results, down to the images whose verdict flipped.

import { aside, badge, button, h, panel, row, table } from "./dom.js";
import { layerSwitches } from "./picture.js";
import { tile } from "./viewer.js";
import { bare, capital, counted, figure, percent, rounded, shortVersion } from "./words.js";

const PAGE = 12;
const FATES = { apcer: "accepted", bpcer: "rejected", non_response: "without a score" };

export function gateView(gate, job, signal) {
  const changes = gate.changes.filter(({ column, regression }) => !column || regression).toSorted((a, b) => b.regression - a.regression);
  const judged = ({ regression, worse, better }) =>
    regression ? badge("failed", "regression") : worse > better ? "within chance or the margin" : worse < better ? "fewer errors" : "the same";
  const old = gate.baseline.includes("@") ? `${bare(gate.baseline)}, version ${shortVersion(gate.baseline)}` : gate.baseline;
  return panel(`${gate.detector} against the earlier result of ${old}`,
    h("p", {}, `Of ${counted(gate.images, "image")}, ${figure(gate.worse)} went from right to wrong, and ${figure(gate.better)} from wrong to right.`),
    table(["Errors", "Before", "After", "Worse", "Better", "Verdict"], changes.map((one) =>
      [`${capital(one.name)}, ${FATES[one.metric]}`, percent(one.before), percent(one.after), figure(one.worse), figure(one.better), judged(one)])),
    gate.flipped.length > 0 && flipped(gate, imagesOf(job), signal));
}

// Where the images are, if they are a benchmark's.
function imagesOf({ id, request, result }) {
  const benchmark = result.suite ? id : /^(\w+)\//.exec([request.scores].flat()[0])?.[1];
  return benchmark && `/v1/benchmarks/${benchmark}/images`;
}

function flipped({ flipped: flips, worse, better }, base, signal) {
  if (!base || !flips[0].file_name) return aside("The report lists the rows that flipped. Their images cannot be shown here.");
  const grid = h("div", { class: "gallery" });
  const more = button("Show more", () => show());
  function show() {
    const count = grid.childElementCount;
    grid.append(...flips.slice(count, count + PAGE).map((flip) => tileOf(flip, base, signal)));
    more.hidden = grid.childElementCount === flips.length;
  }
  show();
  const note = flips.length < worse + better && aside(`These are the first ${figure(flips.length)}.`);
  return [row(h("h3", { class: "grow" }, "The images that flipped"), layerSwitches(grid)), note, grid, row(more)];
}

function tileOf({ file_name, attack, before, after, worse }, base, signal) {
  const isAttack = Boolean(attack) && attack !== "none";
  const fate = after == null ? "now has no score" : `now ${isAttack === worse ? "accepted" : "rejected"}`;
  const [kind, scores] = [isAttack ? attack : "bona fide", [before, after].map((one) => (one == null ? "none" : rounded(one))).join(" → ")];
  return tile({
    name: file_name,
    image: `${base}/${file_name}`,
    annotation: `${base}/${file_name.replace(/\.\w+$/, ".json")}`,
    caption: [badge(worse ? "failed" : "done", worse ? "worse" : "better"), `${kind}, ${fate} · ${scores}`],
    about: [["It is", kind], ["Verdict", fate], ["Score", scores]],
  }, signal);
}
