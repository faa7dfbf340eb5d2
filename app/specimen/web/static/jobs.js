// The list of jobs, and the page of one.

import { follow, get, isLive, pause, post, send } from "./api.js";
import { action, aside, badge, errorBox, go, h, heading, put, row, table } from "./dom.js";
import { batchView } from "./gallery.js";
import { evaluationView, filesView, scoringView } from "./results.js";
import { tuningView } from "./tune.js";

export const KINDS = {
  batches: ["Batch", batchView],
  scorings: ["Scoring", scoringView],
  evaluations: ["Evaluation", evaluationView],
  tunings: ["Tuning", tuningView],
  trainings: ["Training", filesView],
  learnings: ["Learning", filesView],
  imports: ["Import", filesView],
  audits: ["Audit", filesView],
  comparisons: ["Comparison", filesView],
  consistencies: ["Consistency", filesView],
};

const bar = (job) => h("progress", { value: job.progress.fraction, "aria-label": "Progress" });
const bare = (reference) => reference?.split("@")[0];

export function about({ request, progress }) {
  const { templates, views, name, detector, profile, data } = request;
  if (!templates) return [name, detector, profile, data].map(bare).filter(Boolean).join(" · ");
  const names = (Array.isArray(templates) ? templates : Object.keys(templates)).map(bare);
  return `${progress.total.toLocaleString("en")} × ${names.join(", ")} · ${views.join(", ")}`;
}

export async function jobList(page, { signal }) {
  const list = h("section", { class: "panel jobs" });
  put(page, heading("Jobs", "The newest 50 of each kind."), list);
  for (let shown; !signal.aborted; ) {
    const pages = Object.keys(KINDS).map(async (kind) => (await get(`/v1/${kind}?limit=50`, signal)).items.map((job) => ({ ...job, kind })));
    const jobs = (await Promise.all(pages)).flat().sort((a, b) => new Date(b.created_at) - new Date(a.created_at));
    const rows = jobs.map((job) => [
      h("a", { href: `#/${job.kind}/${job.id}` }, KINDS[job.kind][0]), about(job), badge(job.state), isLive(job) && bar(job),
      h("span", { class: "spare" }, new Date(job.created_at).toLocaleString())]);
    if (shown !== (shown = JSON.stringify(jobs))) {
      put(list, jobs.length ? table(["Job", "What", "State", "", ""], rows) : aside("Nothing yet. ", h("a", { href: "#/compose" }, "Compose a batch"), "."));
    }
    await pause(jobs.some(isLive) ? 1000 : 5000);
  }
}

export async function jobView(page, { signal, kind, id, reload }) {
  const path = `/v1/${kind}/${id}`;
  const [title, view] = KINDS[kind];
  const [top, state, buttons, box, body] = [h("div"), h("div", { class: "row grow" }), row(), errorBox(), h("div")];
  const cancel = action("Cancel", box, () => post(`${path}/cancel`));
  const retry = action("Retry", box, () => post(`${path}/retry`).then(reload));
  const remove = action("Delete", box, async () => {
    if (confirm("Delete this job and its files?")) await send(path, { method: "DELETE" }).then(() => go("jobs"));
  }, "danger");
  put(page, h("div", { class: "job" }, top, state, put(buttons, cancel, retry, remove)), box, body);
  const update = view(body, { path, signal, box });
  await follow(path, async (job) => {
    const { done, total } = job.progress;
    put(top, heading(`${title} ${id}`, about(job)));
    put(state, badge(job.state), isLive(job) && h("span", { class: "grow" }, bar(job)),
      isLive(job) && total > 0 && `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`, job.waiting, job.error);
    cancel.hidden = !isLive(job);
    retry.hidden = isLive(job) || job.state === "done";
    await update(job);
  }, signal);
}
