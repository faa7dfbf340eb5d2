// Between the controls of Compose and a request for a batch.

import { fault, key } from "./api.js";
import { valuesOf } from "./controls.js";
import { bare } from "./words.js";

const SPLITS = { train: 0.7, validation: 0.15, test: 0.15 };
const [YOUNGEST, OLDEST] = [18, 85];
const isObject = (value) => value?.constructor === Object;

export function requestOf(controls, attacks) {
  const { text, number, all, has } = valuesOf(controls);
  const request = { count: number("count"), seed: number("seed") };
  for (const name of ["templates", "views", "sides"]) {
    if (!(request[name] = all(name)).length) throw fault(name, "choose at least one");
  }
  if (text("people") === "file") for (const name of ["date_order", "encoding", "sheet"]) request[name] = text(name);
  else request.people = peopleOf(...["women", "youngest", "oldest"].map(number));
  for (const kind of attacks.filter((kind) => number(`attacks.${kind}`))) (request.attacks ??= {})[kind] = number(`attacks.${kind}`) / 100;
  if (Object.values(request.attacks ?? {}).reduce((sum, share) => sum + share, 0) > 1 + 1e-9) {
    throw fault("attacks", "these add up to more than 100% of the documents");
  }
  for (const flag of ["paired", "masks"]) if (has(flag)) request[flag] = true;
  for (const name of ["profile", "portraits", "scenes"]) if (controls.elements[name].selectedIndex > 0) request[name] = text(name);
  if (text("splits")) request.splits = SPLITS;
  for (const [name, value] of Object.entries(otherKeys(text("request")))) {
    request[name] = isObject(value) && isObject(request[name]) ? { ...request[name], ...value } : value;
  }
  return request;
}

function peopleOf(women, youngest, oldest) {
  if (youngest > oldest) throw fault("oldest", "this is below the youngest age");
  const people = {};
  if (women !== undefined) people.sex = { choice: { F: women, M: 100 - women }, quota: true };
  if ((youngest ?? oldest) !== undefined) {
    people.age = { uniform: [youngest ?? Math.min(YOUNGEST, oldest), oldest ?? Math.max(OLDEST, youngest)] };
  }
  return Object.keys(people).length ? people : undefined;
}

function otherKeys(text = "{}") {
  let keys;
  try {
    keys = JSON.parse(text);
  } catch {}
  if (!isObject(keys)) throw fault("request", 'write one JSON object, as in {"parameters": {"scan.dpi": 200}}');
  return keys;
}

// The draft that gives this request. An asset keeps its version where the bare name now means another.
export function draftOf({ rows, ...request }, attacks, current) {
  const named = (reference) => (current.includes(reference) ? bare(reference) : reference);
  const take = (from, name) => [from[name], delete from[name]][0];
  const { people = {}, attacks: shares = {} } = request;
  const draft = { people: [rows ? "file" : "drawn"], views: take(request, "views") ?? ["template"], sides: take(request, "sides") ?? ["front"] };
  draft.templates = (Array.isArray(request.templates) ? take(request, "templates") : Object.keys(request.templates)).map(named);
  for (const name of ["count", "seed"]) draft[name] = [take(request, name) ?? 0];
  if (rows) draft.count = [];
  for (const flag of ["paired", "masks"]) draft[flag] = take(request, flag) ? ["yes"] : [];
  for (const name of ["profile", "portraits", "scenes"].filter((name) => [request[name] ?? []].flat().length === 1)) {
    draft[name] = [take(request, name)].flat().map(named);
  }
  if (Object.entries(SPLITS).every(([name, share]) => request.splits?.[name] === share)) draft.splits = [take(request, "splits") && "three"];
  for (const kind of attacks.filter((kind) => shares[kind])) draft[`attacks.${kind}`] = [Number((100 * take(shares, kind)).toPrecision(12))];
  if (!rows && people.sex?.quota && people.sex.choice?.F + people.sex.choice?.M === 100) draft.women = [take(people, "sex").choice.F];
  if (!rows && people.age?.uniform && !people.age.quota) [draft.youngest, draft.oldest] = take(people, "age").uniform.map((age) => [age]);
  const others = Object.entries(request).filter(([, value]) => !isObject(value) || Object.keys(value).length);
  return { ...draft, request: [others.length ? JSON.stringify(Object.fromEntries(others)) : ""] };
}

export function curl(request, metadata) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const json = JSON.stringify(request);
  const body = metadata
    ? [`--form-string ${quoted(`request=${json}`)}`, `-F ${quoted(`metadata=@"${metadata.name.replace(/["\\]/g, "\\$&")}"`)}`]
    : ["-H 'Content-Type: application/json'", `-d ${quoted(json)}`];
  const signed = key.get() ? ['-H "Authorization: Bearer $SPECIMEN_API_KEY"'] : [];
  return [`curl ${quoted(`${location.origin}/v1/batches`)}`, ...signed, ...body].join(" \\\n  ");
}
