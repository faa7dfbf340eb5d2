// The list of jobs.

import { KINDS, about, kindName, outcomeBadge } from "./about.js";
import { isLive, watch } from "./api.js";
import { fields, form, select } from "./controls.js";
import { aside, badge, go, h, heading, panel, put, row, table, to } from "./dom.js";
import { figure, when } from "./words.js";

const PAGE = 25;
const STATES = ["queued", "running", "done", "failed", "cancelled"];

export const bar = (job) => h("progress", { value: job.progress.done > 0 && job.progress.fraction, "aria-label": "Progress" });

export async function jobList(page, { signal, query }) {
  const offset = Math.max(Number.parseInt(query.get("offset")) || 0, 0);
  const filters = form(fields(select("Kind", "kind", [["", "any"], ...Object.entries(KINDS)]), select("State", "state", [["", "any"], ...STATES])));
  for (const control of filters.elements) control.value = query.get(control.name) ?? "";
  const asked = (start) => new URLSearchParams([...new FormData(filters), ["offset", start]].filter(([, value]) => value));
  const list = h("div");
  let showing = new AbortController();

  function show({ items, total }, start) {
    const focused = list.contains(document.activeElement) && document.activeElement.hash;
    const pages = row(h("span", { class: "aside grow" }, `${figure(start + 1)} to ${figure(start + items.length)} of ${figure(total)}`),
      start > 0 && to(`jobs?${asked(Math.max(start - PAGE, 0))}`, "Newer", "button"),
      start + PAGE < total && to(`jobs?${asked(start + PAGE)}`, "Older", "button"));
    if (items.length) put(list, table(["Job", "State", "Started"], items.map(cellsOf)), pages);
    else if (total) go(`jobs?${asked(0)}`);
    else put(list, asked(0).size ? aside("No job matches.") : aside("Nothing yet. ", to("benchmark", "Run a benchmark"), " or ", to("compose", "compose a batch"), "."));
    [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus({ preventScroll: true });
  }

  function follow(start) {
    showing.abort();
    const own = AbortSignal.any([signal, (showing = new AbortController()).signal]);
    return watch(`/v1/jobs?${asked(start)}&limit=${PAGE}`, (found) => show(found, start), ({ items }) => items.some(isLive), own);
  }

  put(page, heading("Jobs", "They run on the service, so you can leave this page and come back."), panel(null, filters, list));
  await new Promise((_, fail) => {
    const begin = (start) => follow(start).catch((error) => error.name === "AbortError" || fail(error));
    filters.addEventListener("change", () => (history.replaceState(null, "", `#/jobs?${asked(0)}`), begin(0)));
    begin(offset);
  });
}

function cellsOf(job) {
  const [title, more] = about(job.kind, job);
  return [
    [h("span", { class: "kind" }, kindName(job.kind)), to(`${job.kind}/${job.id}`, title),
      h("small", {}, h("code", {}, job.id.slice(0, 6)), more && ` · ${more}`)],
    [outcomeBadge(job.result?.decision?.outcome) ?? badge(job.state), job.state === "running" && bar(job)],
    h("span", { class: "moment" }, when(job.created_at)),
  ];
}
