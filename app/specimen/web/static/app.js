// Signs in, and shows the view that the address names.

import { get, key } from "./api.js";
import { compose } from "./compose.js";
import { aside, errorBox, h, input, put, row, showError } from "./dom.js";
import { KINDS, jobList, jobView } from "./jobs.js";
import { score } from "./score.js";
import { tune } from "./tune.js";

const VIEWS = { compose, jobs: jobList, tune, score };
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name = "compose", id] = location.hash.split("/");
  const isJob = Object.hasOwn(KINDS, name) && /^[0-9a-f]+$/.test(id);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${isJob ? "jobs" : name}` ? "page" : null;
  }
  const page = h("div");
  put(document.querySelector("main"), page);
  try {
    const caller = await get("/v1/me", signal);
    const signOut = h("button", { onclick: () => (key.set(null), route()) }, "Sign out");
    put(document.querySelector("#caller"), key.get() && [caller.name, signOut]);
    const view = isJob ? jobView : Object.hasOwn(VIEWS, name) ? VIEWS[name] : compose;
    await view(page, { signal, caller, kind: name, id, reload: route });
  } catch (error) {
    if (error.status === 401) return signIn(page, key.get() && error);
    showError(page.appendChild(errorBox()), error);
  }
}

function signIn(page, refusal) {
  const box = errorBox();
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(encodeURIComponent(event.target.elements.key.value.trim()));
    route();
  };
  if (refusal) showError(box, refusal);
  key.set(null);
  put(document.querySelector("#caller"));
  put(page, h("form", { class: "panel narrow", onsubmit },
    h("h1", {}, "Sign in"),
    aside("This service needs an API key. Its operator makes one with ", h("code", {}, "specimen keys add"), "."),
    input("API key", "key", { type: "password", required: true, autofocus: true }),
    box,
    row(h("button", { class: "primary" }, "Sign in")),
  ));
}

addEventListener("hashchange", route);
route();
