// What a finished job shows. Each view gives a function that takes the job's status.

import { download, link, post } from "./api.js";
import { action, go, h, panel, put, row, table } from "./dom.js";

export const fileButtons = (job, box) =>
  Object.entries(job.files).map(([name, path]) => action(`↓ ${name}`, box, () => download(path, name)));

// The frame has no scripts, and no access to this page or its key.
export async function report(path) {
  return h("iframe", { sandbox: "", title: "Report", src: await link(path) });
}

export const filesView = (body, { box }) => (job) =>
  job.result && put(body, panel("Result", row(fileButtons(job, box)), h("pre", {}, JSON.stringify(job.result, null, 2))));

export const scoringView = (body, { box }) => (job) => {
  const evaluate = async () => go(`evaluations/${(await post("/v1/evaluations", { scorings: [job.id] })).id}`);
  if (job.result) {
    put(body, panel("Scores", table(["Status", "Images"], Object.entries(job.result.statuses)),
      row(action("Evaluate", box, evaluate, "primary"), fileButtons(job, box))));
  }
};

export const evaluationView = (body, { path, box }) => async (job) =>
  job.result && put(body, row(fileButtons(job, box)), await report(`${path}/report`));
