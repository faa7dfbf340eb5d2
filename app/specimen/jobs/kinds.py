"""Every kind of job, by the name that it has in the catalogue and in URLs."""

from pkgutil import resolve_name

from specimen.jobs.task import Task

# By name, so that a worker imports only what it runs.
KINDS = {
    "batches": "batches:BatchTask",
    "imports": "imports:ImportTask",
    "trainings": "trainings:TrainingTask",
    "learnings": "learnings:LearningTask",
    "scorings": "scorings:ScoringTask",
    "evaluations": "evaluations:EvaluationTask",
    "audits": "evaluations:AuditTask",
    "comparisons": "evaluations:ComparisonTask",
    "tunings": "tunings:TuningTask",
    "consistencies": "tunings:ConsistencyTask",
}


def task_class(kind: str) -> type[Task]:
    return resolve_name(f"specimen.jobs.{KINDS[kind]}")
