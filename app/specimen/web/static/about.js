// Describes a job in a few words.

import { badge } from "./dom.js";
import { bare, capital, counted, figure, namesOf, some, viewName } from "./words.js";

export const KINDS = {
  benchmarks: "Benchmark", batches: "Batch", evaluations: "Report", scorings: "Scoring", tunings: "Tuning", imports: "Import",
  trainings: "Training", learnings: "Learning", audits: "Audit", comparisons: "Likeness", consistencies: "Consistency", studies: "Study",
};
const OUTCOMES = { pass: ["done", "passed"], fail: ["failed", "did not pass"], withheld: ["caution", "no verdict"] };

export const kindName = (kind) => KINDS[kind] ?? capital(kind);
export const outcomeBadge = (outcome) => OUTCOMES[outcome] && badge(...OUTCOMES[outcome]);

function dataName(reference) {
  if (typeof reference !== "string") return undefined;
  const [kind, name] = reference.split("/");
  return kind === "batches" ? `batch ${name.slice(0, 6)}` : bare(name ?? kind);
}

// A title, and what tells this job from others with the same title. A batch's templates are those of its rows.
export function about(kind, { request, result, progress }) {
  const joined = (...parts) => parts.filter(Boolean).join(" · ");
  if (kind === "batches") {
    const documents = progress.total ? counted(progress.total, "document") : "Documents";
    const attacks = result ? (result.labels.attack ? counted(result.labels.attack, "attack") : "no attacks") : some(Object.keys(request.attacks ?? {}));
    return [
      result?.templates ? `${documents}: ${some(Object.keys(result.templates), 2)}` : documents,
      joined(request.views?.map(viewName).join(", "), attacks, namesOf(request.profile) && `profile ${namesOf(request.profile)}`, `seed ${request.seed ?? 0}`),
    ];
  }
  const uploads = (request.uploads ?? []).filter((path) => path.startsWith("scores/")).map((path) => path.split("/").at(-1));
  const judged = [...(request.score_with ?? []), ...(kind === "evaluations" ? (request.names ?? uploads) : (request.detectors ?? []))];
  const [newer, older] = [request.scores, request.baseline].map((given) => bare(/^\w+\/(.*)/.exec([given].flat()[0])?.[1]));
  if (newer && older) return [`${newer} against ${older === newer ? "its earlier result" : older}`, result?.decision?.headline];
  const subject = some([request.name, request.detector, request.profile, ...judged].flat().filter(Boolean).map(bare)) || request.kind;
  const data = dataName(request.data ?? request.key ?? request.samples ?? request.first);
  const source = kind === "benchmarks" ? `the ${result?.suite?.name ?? request.suite ?? "quick"} suite` : data;
  return [
    [subject, source].filter(Boolean).join(" on ") || kindName(kind),
    joined(result?.decision?.headline, request.baseline && !result && "against an earlier result", request.import_as && "with an imported template",
      request.template && `template ${bare(request.template)}`, result?.scored != null && `${figure(result.scored)} of ${figure(result.images)} scored`),
  ];
}
