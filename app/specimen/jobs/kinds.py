"""Which task runs each kind of job."""

from pkgutil import resolve_name

from specimen.jobs.task import Task

# The kinds that are cut into shards, or need more than their request names.
# They stand here by name, so that a worker imports only what it runs.
_OWN_TASKS = {
    "batches": "batches:BatchTask",
    "benchmarks": "benchmarks:BenchmarkTask",
    "scorings": "scorings:ScoringTask",
    "evaluations": "evaluations:EvaluationTask",
}


def task_class(kind: str) -> type[Task]:
    return resolve_name(f"specimen.jobs.{_OWN_TASKS.get(kind, 'operation:OperationTask')}")
