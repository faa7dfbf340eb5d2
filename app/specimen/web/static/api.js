// Calls to the REST API. The key is kept for this tab only.

export class Refusal extends Error {
  // `passing` means that the same call may work in a moment.
  constructor({ detail, status, errors = [], passing = false }) {
    super(detail);
    Object.assign(this, { status, errors, passing });
  }
}

// What the page itself finds wrong with the control of this name.
export const fault = (column, message) => new Refusal({ detail: "", errors: [{ column, message }] });

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (secret) => (secret ? sessionStorage.setItem("key", secret) : sessionStorage.removeItem("key")),
};

const NO_ANSWER = { detail: "The service did not answer. Check that it is running, and try again.", status: 0, passing: true };

async function send(path, options, read) {
  const headers = { ...options.headers, ...(key.get() && { Authorization: `Bearer ${key.get()}` }) };
  let problem;
  try {
    const answer = await fetch(path, { ...options, headers });
    if (answer.ok) return await read(answer);
    const fromProxy = { detail: `The service answered ${answer.status} ${answer.statusText}.`, passing: answer.status > 500 };
    problem = { status: answer.status, passing: answer.headers.has("Retry-After"), ...(await answer.json().catch(() => fromProxy)) };
  } catch {
    options.signal?.throwIfAborted();
    problem = NO_ANSWER;
  }
  throw new Refusal(problem);
}

// For calls that change nothing: it outlasts a restart of the service, and tells the page of it.
async function patiently(path, options, read) {
  const tell = (away) => dispatchEvent(new CustomEvent("outage", { detail: away }));
  for (;;) {
    try {
      const content = await send(path, options, read);
      tell(false);
      return content;
    } catch (error) {
      if (error instanceof Refusal) tell(error.passing && error.status !== 429);
      if (!error.passing) throw error;
      await pause(1000, options.signal);
    }
  }
}

const json = (answer) => answer.json();
export const fetched = (path, options) => patiently(path, options, json);
export const get = (path, signal) => fetched(path, { signal });
export const listed = async (kind, signal) => (await get(`/v1/${kind}`, signal))[kind];
export const post = (path, request, files) => send(path, posting(request, files), json);
export const remove = (path) => send(path, { method: "DELETE" }, () => null);

export function posting(request = {}, files = {}) {
  const sent = Object.entries(files).flatMap(([name, some]) => [some ?? []].flat().map((file) => [name, file]));
  const text = JSON.stringify(request);
  if (!sent.length) return { method: "POST", body: text, headers: { "Content-Type": "application/json" } };
  const body = new FormData();
  body.append("request", text);
  for (const [name, file] of sent) body.append(name, file);
  return { method: "POST", body };
}

const submission = (kind, request, files = {}) =>
  JSON.stringify([kind, request, Object.values(files).flat().map((file) => file && [file.name, file.size, file.lastModified])]);
const unanswered = () => JSON.parse(sessionStorage.getItem("unanswered")) ?? {};
export const isUnanswered = (...asked) => unanswered().what === submission(...asked);

// Starts a job, and gives its address on the page. If the answer is lost, the same call gives the same job.
export async function submit(kind, request, files) {
  const token = isUnanswered(kind, request, files) ? unanswered().token : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem("unanswered", JSON.stringify({ what: submission(kind, request, files), token }));
  const options = posting(request, files);
  try {
    const job = await send(`/v1/${kind}`, { ...options, headers: { ...options.headers, "Idempotency-Key": token } }, json);
    sessionStorage.removeItem("unanswered");
    return `${kind}/${job.id}`;
  } catch (error) {
    if (error.status >= 400 && error.status < 500) sessionStorage.removeItem("unanswered");
    throw error;
  }
}

// An address for an answer's bytes, which lasts until `signal` aborts.
export async function objectUrl(path, options) {
  const url = URL.createObjectURL(await patiently(path, options, (answer) => answer.blob()));
  options.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

// An address that the browser can get by itself, without the key.
export const link = async (path, signal) => (await fetched("/v1/links", { ...posting({ path }), signal })).url;

// Straight to disk, whatever its size. A browser keeps a refusal to itself, so the page asks first.
export async function download(path, name = "") {
  await send(path, {}, (answer) => answer.body.cancel());
  Object.assign(document.createElement("a"), { href: await link(path), download: name }).click();
}

export const isLive = (job) => job.state === "queued" || job.state === "running";

// Shows each change of an answer, until `signal` aborts. `busy` tells whether a change is due soon.
export async function watch(path, show, busy, signal) {
  for (let shown; ; ) {
    const now = await get(path, signal);
    if (shown !== (shown = JSON.stringify(now))) await show(now);
    await pause(busy(now) ? 500 : 4000, signal);
  }
}

export async function pause(milliseconds, signal) {
  await new Promise((done) => setTimeout(done, milliseconds));
  signal?.throwIfAborted();
}
