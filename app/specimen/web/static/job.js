// The page of one job.

import { about, kindName } from "./about.js";
import { isLive, post, remove, watch } from "./api.js";
import { aside, badge, go, h, heading, put, row, to } from "./dom.js";
import { action, errorBox, problemList } from "./faults.js";
import { batchView } from "./gallery.js";
import { bar } from "./jobs.js";
import { ask, confirmRemoval, takenNames } from "./questions.js";
import { filesView, reportView, scoringView } from "./results.js";
import { tuningView } from "./tune.js";
import { figure, plain, when } from "./words.js";

const VIEWS = { batches: batchView, scorings: scoringView, evaluations: reportView, benchmarks: reportView, tunings: tuningView };
const STORES = { tunings: "profiles", trainings: "detectors", learnings: "generators" };
const QUIET_SECONDS = 10;

export async function jobView(page, { signal, kind, parts: [id], query, reload }) {
  const path = `/v1/${kind}/${id}`;
  const [top, state, quiet, why, box, body] = [h("div", { class: "grow" }), h("div", { class: "row" }), aside(), errorBox(), errorBox(), h("div")];
  let [job, changed] = [];
  const orGone = (call) => call.catch((error) => (error.status === 404 ? reload() : Promise.reject(error)));
  const cancel = action("Cancel", box, () => orGone(post(`${path}/cancel`)));
  const retry = action("Retry", box, async () => (await mayStore(kind, job.request, signal)) && orGone(post(`${path}/retry`).then(reload)), "primary");
  const erase = action("Delete", box, async () => {
    if (await confirmRemoval("this job", "Its files go with it.")) await orGone(remove(path).then(() => go("jobs")));
  }, "danger");

  const clock = setInterval(() => {
    const seconds = Math.round((Date.now() - changed) / 1000);
    put(quiet, job?.state === "running" && seconds >= QUIET_SECONDS && `No progress for ${seconds} seconds. ${waitingFor(kind, job)}`);
  }, 1000);
  signal.addEventListener("abort", () => clearInterval(clock));

  let update;
  async function show(now) {
    [job, changed] = [now, Date.now()];
    if (!update) put(page, h("div", { class: "job" }, top, row(cancel, retry, erase)), state, quiet, why, box, body);
    update ??= (VIEWS[kind] ?? filesView)(body, { path, signal, box, query });
    const [title, more] = about(kind, job);
    const subtitle = [!job.result?.decision && more, `started ${when(job.created_at)}`].filter(Boolean).join(" · ");
    put(top, h("span", { class: "kind" }, `${kindName(kind)} ${id.slice(0, 6)}`), heading(title, subtitle));
    put(state, h("span", { role: "status" }, badge(job.state)), isLive(job) && [h("span", { class: "grow" }, bar(job)), h("span", {}, stepOf(kind, job))]);
    put(why, job.error && job.error.split("\n").map((line) => h("div", {}, plain(line))), job.errors?.length > 0 && problemList(job.errors));
    put(quiet);
    cancel.hidden = !isLive(job);
    retry.hidden = isLive(job) || job.state === "done";
    await update(job);
  }

  try {
    await watch(path, show, isLive, signal);
  } catch (error) {
    if (error.status !== 404) throw error;
    put(page, heading("This job is gone", "It was deleted, or the address is wrong."), to("jobs", "See all jobs", "button"));
  }
}

function stepOf(kind, { state, waiting, request, progress: { done, total } }) {
  if (waiting) return plain(waiting);
  if (state === "queued") return "Waiting for its turn";
  const count = `${figure(done)} of ${figure(total)}`;
  if (!total) return kind === "batches" ? "Checking the rows" : "Starting";
  if (kind === "batches") return `${count} documents`;
  if (kind === "scorings" || (request.score_with && done < total)) return `${count} images scored`;
  return kind === "evaluations" || (kind === "benchmarks" && done === total) ? "Writing the report" : `${Math.floor((100 * done) / total)}%`;
}

function waitingFor(kind, { request, progress }) {
  const mayBeVendor = kind === "scorings" || ((request.score_with || Object.keys(request.calls ?? {}).length) && progress.done < progress.total);
  return mayBeVendor ? "A vendor that does not answer is asked again after its time limit. You can cancel now." : "A long step can take minutes.";
}

// Since this job stopped, another may have taken the name that it stores its result under.
async function mayStore(kind, { name, import_as, kind: variant }, signal) {
  const kinds = [STORES[kind] ?? (kind === "imports" && variant)].filter(Boolean);
  if (!name || !(await takenNames(kinds, signal)).includes(name)) return true;
  const what = import_as ? `${name}, and of the template ${import_as}` : name;
  return ask(`The name ${name} is taken`, h("p", {}, `Going on adds a new version of ${what}. The older one stays in the Library.`), [true, "Go on", "primary"]);
}
