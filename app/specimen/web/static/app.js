// Signs in, and shows the view that the address names: #/VIEW/PART/PART?QUERY.

import { addDetector } from "./add-detector.js";
import { get, key } from "./api.js";
import { benchmark } from "./benchmark.js";
import { compose } from "./compose.js";
import { input } from "./controls.js";
import { aside, button, h, heading, put, row } from "./dom.js";
import { errorBox, showError } from "./faults.js";
import { jobView } from "./job.js";
import { jobList } from "./jobs.js";
import { library } from "./library.js";
import { score } from "./score.js";
import { tune } from "./tune.js";

const VIEWS = { benchmark, compose, score, tune, jobs: jobList, library, "add-detector": addDetector };
const main = document.querySelector("main");
let leaving = new AbortController();

async function route(moved) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [place, search] = location.hash.split("?");
  const [, asked = "", ...parts] = place.split("/");
  const isJob = !Object.hasOwn(VIEWS, asked) && /^[a-z]+$/.test(asked) && /^[0-9a-f]+$/.test(parts[0]);
  const name = isJob ? "jobs" : Object.hasOwn(VIEWS, asked) ? asked : "benchmark";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  const page = h("div");
  put(main, page);
  if (moved) main.focus({ preventScroll: true });
  try {
    const caller = await get("/v1/me", signal);
    put(document.querySelector("#caller"), key.get() && [caller.name, button("Sign out", signOut)]);
    const query = new URLSearchParams(search);
    await (isJob ? jobView : VIEWS[name])(page, { signal, caller, kind: asked, parts, query, reload: () => route() });
  } catch (error) {
    if (error.status === 401) return signIn(page, key.get() && error);
    showError(page.appendChild(errorBox()), error);
  }
}

// The drafts go too, since the next key may be another person's.
function signOut() {
  sessionStorage.clear();
  route();
}

function signIn(page, refusal) {
  const box = errorBox();
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(encodeURIComponent(event.target.elements.key.value.trim()));
    route(true);
  };
  if (refusal) showError(box, refusal);
  key.set(null);
  put(document.querySelector("#caller"));
  put(page, h("form", { class: "panel narrow", onsubmit },
    heading("Sign in", "This service needs an API key."),
    input("API key", "key", { type: "password", required: true }),
    aside("Its operator makes one with ", h("code", {}, "specimen keys add"), "."),
    box,
    row(h("button", { class: "primary" }, "Sign in")),
  )).querySelector("input").focus();
}

addEventListener("outage", ({ detail: away }) => {
  const [banner, text] = [document.querySelector("#outage"), "The service is not answering, so this page may be out of date. Trying again…"];
  if (away !== banner.hasChildNodes()) put(banner, away && text);
});
addEventListener("hashchange", () => route(true));
route();
