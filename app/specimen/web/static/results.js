// What a finished job shows. Each view gives a function that takes the job's status.

import { download, link, submit } from "./api.js";
import { gateView } from "./comparison.js";
import { aside, facts, folded, go, h, panel, put, row, to } from "./dom.js";
import { action } from "./faults.js";
import { figure } from "./words.js";

const REPORT = "report.html";

export const fileButtons = (job, box, but) =>
  Object.entries(job.files).filter(([name]) => name !== but).map(([name, path]) => action(`↓ ${name}`, box, () => download(path, name)));

// The frame has no scripts, and no access to this page or its key.
export const report = async (job, signal) =>
  job.files[REPORT] && h("iframe", { sandbox: "", title: "Report", src: await link(job.files[REPORT], signal) });

export const filesView = (body, { box }) => (job) =>
  job.result && put(body, panel("Result", row(fileButtons(job, box)), h("pre", {}, JSON.stringify(job.result, null, 2))));

export const scoringView = (body, { box }) => (job) => {
  const evaluate = async () => go(await submit("evaluations", { scores: [job.id] }));
  if (job.result) {
    put(body, panel("Scores", facts(Object.entries(job.result.statuses).map(([status, count]) => [status === "ok" ? "Scored" : status, figure(count)])),
      row(action("Make the report", box, evaluate, "primary"), fileButtons(job, box))));
  }
};

export const reportView = (body, context) => async (job) => {
  const { box, signal } = context;
  if (!job.result?.detectors) return filesView(body, context)(job);
  const save = job.files[REPORT] && action("Download the report", box, () => download(job.files[REPORT], `report-${job.id.slice(0, 6)}.html`), "primary");
  const histories = job.result.runs?.map(({ name }) => to(`benchmark?history=${name}`, `History of ${name}`, "button"));
  put(body,
    panel(null, row(save, histories), save && aside("The report is one file that opens in any browser. It shows none of your uploaded images."),
      folded("Scores and other files", row(fileButtons(job, box, REPORT)))),
    job.result.gates?.map((gate) => gateView(gate, job, signal)),
    await report(job, signal));
};
