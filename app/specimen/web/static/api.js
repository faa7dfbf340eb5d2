// Calls to the REST API. The key is kept for this tab only.

export class Refusal extends Error {
  constructor({ detail, status, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (secret) => (secret ? sessionStorage.setItem("key", secret) : sessionStorage.removeItem("key")),
};

export async function send(path, options = {}) {
  const headers = { ...options.headers, ...(key.get() && { Authorization: `Bearer ${key.get()}` }) };
  const answer = await fetch(path, { ...options, headers });
  if (answer.ok) return answer;
  throw new Refusal(await answer.json().catch(() => ({ detail: answer.statusText, status: answer.status })));
}

export const get = async (path, signal) => (await send(path, { signal })).json();
export const post = async (path, request, files) => (await send(path, posting(request, files))).json();
export const listed = async (kind) => (await get(`/v1/${kind}`))[kind];

export function posting(request = {}, files = {}) {
  const sent = Object.entries(files).flatMap(([name, some]) => [some ?? []].flat().map((file) => [name, file]));
  const json = JSON.stringify(request);
  if (!sent.length) return { method: "POST", body: json, headers: { "Content-Type": "application/json" } };
  const body = new FormData();
  body.append("request", json);
  for (const [name, file] of sent) body.append(name, file);
  return { method: "POST", body };
}

// An address for an answer's bytes, which lasts until `signal` aborts.
export async function objectUrl(path, options) {
  const url = URL.createObjectURL(await (await send(path, options)).blob());
  options.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

// An address that the browser can get by itself, without the key.
export const link = async (path) => (await post("/v1/links", { path })).url;

// Straight to disk, whatever its size.
export async function download(path, name = "") {
  Object.assign(document.createElement("a"), { href: await link(path), download: name }).click();
}

export const isLive = (job) => job.state === "queued" || job.state === "running";

// Shows each status of a job, and gives the last. It outlasts a restart of the service.
export async function follow(path, show, signal) {
  for (let wait = 0; ; wait = 0.5) {
    try {
      const job = await get(`${path}?wait=${wait}`, signal);
      await show(job);
      if (!isLive(job)) return job;
    } catch (error) {
      if (signal.aborted || error.status < 500) throw error;
      await pause(2000);
    }
  }
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
