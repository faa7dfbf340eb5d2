"""A study's result: rows of figures, which show nothing of any image."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from specimen.core.progress import Progress


class Study(BaseModel):
    format_version: int = 1
    keys: list[str]
    """The columns that name a row. Rows that agree in them are runs with other seeds."""
    rows: list[dict[str, Any]]
    remarks: list[str] = []

    def lines(self) -> Iterator[list[str]]:
        """A header; then each figure's mean over the seeds, with its lowest and highest where they differ."""
        columns = [name for name in dict.fromkeys(chain(*self.rows)) if name not in (*self.keys, "seed")]
        groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for row in self.rows:
            groups.setdefault(tuple(str(row[key]) for key in self.keys), []).append(row)
        yield [*self.keys, *columns]
        for names, runs in groups.items():
            yield [
                *names,
                *(_cell([run[name] for run in runs if run.get(name) is not None]) for name in columns),
            ]

    def markdown(self) -> str:
        header, *body = self.lines()
        table = [f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body)]
        return "\n".join([*table, *([""] if self.remarks else []), *self.remarks])


def counter(progress: Progress | None, total: int) -> Callable[[], None]:
    done = count(1)
    return lambda: progress(min(next(done), total), total) if progress else None


def _cell(values: Sequence[float]) -> str:
    if not values:
        return "–"
    digits = 0 if isinstance(values[0], int) else 1 if max(values) > 10 else 3
    mean, low, high = (f"{value:.{digits}f}" for value in (fmean(values), min(values), max(values)))
    return mean if low == high else f"{mean} ({low}{' to ' if min(values) < 0 else '–'}{high})"
