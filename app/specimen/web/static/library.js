// Lists, shows and removes what is stored, with its versions.

import { showTrial } from "./add-detector.js";
import { get, listed, remove } from "./api.js";
import { whereItRuns } from "./choices.js";
import { aside, badge, columns, facts, folded, go, h, heading, panel, put, row, table, to } from "./dom.js";
import { action, errorBox } from "./faults.js";
import { picture, preview } from "./picture.js";
import { confirmRemoval, consent } from "./questions.js";
import { DIRECTIONS, bare, counted, figure, plain, rounded, shortVersion, some, titled, when } from "./words.js";

const collection = (noun) => ({ count }) => (count ? counted(count, noun) : "Drawn anew for each document");
const each = (counts) => Object.entries(counts).map(([name, count]) => `${name.replace("_", " ")} ${count == null ? "" : figure(count)}`.trim()).join(", ");

// For each kind: a line for its list; the facts of one; a request that shows it; and what to do with it.
// `detailed` means that the API gives each version by its reference.
const SHELVES = {
  detectors: {
    title: "Detectors", detailed: true, add: ["add-detector", "Add a detector"], line: whereItRuns, facts: detectorFacts,
    uses: (_, { name }) => [[`benchmark?detector=${name}`, "Benchmark it"], [`benchmark?history=${name}`, "Its history"]],
  },
  templates: {
    title: "Templates", detailed: true, add: ["tune", "Import one from samples"], line: ({ title }) => title,
    facts: (one) => [["Title", one.title], ["Size", `${one.size_mm.join(" × ")} mm, at ${one.dpi} dpi`], ["Sides", one.sides.join(", ")],
      ["Fields", Object.keys(one.fields).join(", ")]],
    request: (reference) => ({ templates: [reference] }),
    uses: (reference) => [[`compose?templates=${reference}&profile=`, "Compose with it"]],
  },
  profiles: {
    title: "Profiles", detailed: true, add: ["tune", "Tune one"], line: ({ template }) => `For ${bare(template) ?? "any template"}`,
    facts: (one) => [["Template", one.template && to(`library/templates/${one.template}`, `${bare(one.template)}, version ${shortVersion(one.template)}`)],
      ["Guides", (one.guides ?? []).map(bare).join(", ")], ["Parameters", Object.keys(one.parameters).length]],
    request: (reference) => ({ profile: reference }),
    uses: (reference, { template }) => [[`compose?profile=${reference}${template ? `&templates=${bare(template)}` : ""}`, "Compose with it"]],
  },
  scenes: {
    title: "Scenes", line: collection("photo"),
    facts: (one) => [["Holds", collection("photo")(one)], ...Object.entries(one.tags).map(([tag, values]) => [titled(tag), (Array.isArray(values) ? values : Object.keys(values)).join(", ")])],
    request: (reference) => ({ scenes: reference, views: ["mobile"] }),
    uses: (reference) => [[`compose?scenes=${reference}&views=mobile`, "Compose with them"]],
  },
  portraits: {
    title: "Portraits", line: collection("face"), facts: (one) => [["Holds", collection("face")(one)], ["Groups", each(one.groups)]],
    request: (reference) => ({ portraits: reference }),
    uses: (reference) => [[`compose?portraits=${reference}`, "Compose with them"]],
  },
  datasets: {
    title: "Data", detailed: true, add: ["tune", "Upload samples"], line: ({ images }) => `${counted(images, "image")}, private`,
    facts: (one) => [["Images", `${figure(one.images)}: ${each(one.labels)}`], ["Read as", one.layout], ["Uploaded", when(one.created_at)],
      ["Remarks", one.remarks.map(plain).join(" ")], ["Privacy", "The images are never shown here, and cannot be downloaded."]],
    uses: (reference) => [[`score?data=${bare(reference)}`, "Score it"]],
  },
};

export async function library(page, { signal, parts: [asked, reference], reload }) {
  const kind = Object.hasOwn(SHELVES, asked) ? asked : "detectors";
  const [things, { versions }] = await Promise.all([listed(kind, signal), get(`/v1/library/${kind}`, signal)]);
  const tabs = h("nav", { class: "tabs", "aria-label": "Kinds" }, Object.entries(SHELVES).map(([name, { title }]) =>
    h("a", { href: `#/library/${name}`, "aria-current": name === kind && "page" }, title)));
  const own = (name) => versions.filter((one) => one.name === name);
  const thing = reference && things.find(({ name }) => name === bare(decodeURIComponent(reference)));
  put(page, heading("Library", "All that is stored here. Adding under the same name makes a new version, and keeps the older ones."), tabs);
  if (thing) return page.append(await inspected(kind, thing, decodeURIComponent(reference), own(thing.name), signal, reload));
  const { title, line, add } = SHELVES[kind];
  const rows = things.map((one) => [to(`library/${kind}/${one.name}`, one.name), line(one), own(one.name).length || "provided"]);
  page.append(panel(title, reference && h("p", { class: "caution" }, "That one is gone."),
    rows.length ? table(["Name", "What", "Versions"], rows) : aside("There are none yet."), add && row(to(...add, "button"))));
}

async function inspected(kind, listing, reference, versions, signal, reload) {
  const [shelf, box, path] = [SHELVES[kind], errorBox(), `/v1/${kind}/${encodeURIComponent(reference)}`];
  const version = reference.split("@")[1] ?? listing.version;
  const isCurrent = version === listing.version;
  const one = shelf.detailed ? await get(path, signal) : listing;
  const [stage, outcome] = [shelf.request && h("div", { class: "stage" }), h("div", { role: "status" })];
  if (stage) {
    preview({ ...shelf.request(reference), count: 1 }, signal)
      .then(([url, notes]) => put(stage, picture(url, notes)), (error) => put(stage, aside(plain(error.errors?.[0]?.message ?? error.message))));
  }
  const trial = kind === "detectors" && action("Try one generated image", box, async () =>
    (await consent([one], ["1 generated image of an invented person"])) && showTrial(outcome, `${path}/trial`));
  const about = panel(`${listing.name}${isCurrent ? "" : `, older version ${shortVersion(version)}`}`,
    (shelf.detailed || isCurrent) && [facts(shelf.facts(one)), folded("All details", h("pre", {}, JSON.stringify(one.record ?? one, null, 2)))],
    row((isCurrent || shelf.request) && shelf.uses(isCurrent ? listing.name : reference, one).map(([place, text]) => to(place, text, "button")), trial), outcome, box);
  return columns(h("div", {}, about, versionPanel(kind, listing.name, versions, reload)), stage && panel("A document made with it", stage));
}

function versionPanel(kind, name, versions, reload) {
  if (!versions.length) return panel("Versions", aside("This comes with Specimen, or its operator added it, so you cannot delete it."));
  const box = errorBox();
  const removal = (label, reference, what, consequence, then) => action(label, box, async () => {
    if (await confirmRemoval(what, consequence)) await remove(`/v1/${kind}/${reference}`).then(then);
  }, "danger");
  const users = [...new Set(versions.flatMap(({ used_by }) => used_by.map(bare)))];
  const consequence = kind === "datasets" ? "Every job that read it goes too, with its report. Templates and profiles made from it stay."
    : users.length ? `These profiles were tuned on it, and will no longer work: ${some(users, 10)}.` : "Finished batches and reports stay.";
  const back = () => (location.hash === `#/library/${kind}/${name}` ? reload() : go(`library/${kind}/${name}`));
  const rows = versions.toSorted((a, b) => b.current - a.current).map(({ version, current, used_by }) => [
    to(`library/${kind}/${name}@${version}`, h("code", {}, shortVersion(version))),
    [current && badge("done", "current"), used_by.length > 0 && ` for the profile ${some(used_by.map(bare))}`],
    versions.length > 1 && kind !== "datasets" && !used_by.length &&
      removal("Delete version", `${name}@${version}`, `version ${shortVersion(version)} of ${name}`, current ? "The name will then mean another version." : "The others stay.", back),
  ]);
  return panel("Versions", table(["Version", "Use", ""], rows), box,
    row(removal(`Delete ${name}`, name, `${name}, in every version`, consequence, () => go(`library/${kind}`))));
}

function detectorFacts(one) {
  const { vendor, threshold, higher_means, training } = one.record;
  return [
    ["What", whereItRuns(one)],
    ["A higher score means", Object.fromEntries(DIRECTIONS)[higher_means]],
    ["Threshold", threshold == null ? "none was given" : rounded(higher_means === "attack" ? threshold : Number((1 - threshold).toFixed(12)))],
    ["Key", vendor && (vendor.header_names.length ? `kept secret, and sent as ${vendor.header_names.join(", ")}` : "none")],
    ["Limits", vendor && [`${vendor.timeout} seconds for an image`, `${vendor.concurrency} at a time`, vendor.rate && `${vendor.rate} a second`].filter(Boolean).join(", ")],
    ["Trained on", training && `${figure(training.train.bona_fide)} bona fides and ${figure(training.train.attack)} attacks`],
  ];
}
