"""`specimen tune` and `specimen consistency`."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.core.terminal import notes, table
from specimen.datasets import as_dataset
from specimen.detectors import describe_detector
from specimen.operations.fields import Data, Detectors, Flag, Name, Output, Work
from specimen.operations.lanes import lane_for
from specimen.operations.operation import Context, Operation
from specimen.operations.templates import ImportTemplate
from specimen.people.portraits import open_portraits
from specimen.plan.profile import PROFILE_FILE, open_profile
from specimen.template.catalogue import open_template
from specimen.tuning.agreement import Agreement
from specimen.tuning.results import Consistency, Tuning
from specimen.tuning.settings import TRIALS_FILE, ConsistencySettings, TuningSettings

_IMPORT_PERCENT = 20
_REPORT = Output("report.html", private=True, default="{name}.private.html")


def _part(context: Context, start: int, end: int) -> Context:
    """For a step that runs from one percentage of the work to another."""
    if not (whole := context.progress):
        return context
    return replace(
        context, progress=lambda done, total: whole(start + (end - start) * done // max(total, 1), 100)
    )


def _freed(items: list[str]) -> dict[str, list[str]]:
    parts = (item.partition("=") for item in items)
    return {key.strip(): text.replace("..", ";").split(";") if text else [] for key, _, text in parts}


class Tune(TuningSettings, Operation[Tuning]):
    samples: Data = Field(description="Your own documents. They stay private")
    name: Name
    import_as: Name | None = Field(None, description="In its place: import it from the samples, by this name")
    guides: Detectors = Field([], description="A detector to agree with")  # type: ignore[assignment]
    report: Annotated[Path | None, _REPORT] = Field(
        None, description="The private report, which shows samples"
    )
    work: Work = Field(None, description="A folder for fits and scores, to resume from")

    positional = ("samples",)
    flags: ClassVar = {"free": Flag(metavar="PARAMETER[=LOW..HIGH|=A;B;C]", parse=_freed)}
    examples: ClassVar = {
        "With a guide": {"template": "our-card", "samples": "samples", "guides": ["probe"], "name": "ours"},
        "Real photos, for any template": {"samples": "captures", "name": "our-phones"},
    }

    @model_validator(mode="after")
    def _has_one_template(self) -> Self:
        if self.template and self.import_as:
            raise ValueError("name the template that the samples show, or else a name to import it as")
        return self

    def run(self, context: Context) -> Tuning:
        if not self.import_as:
            return self._tuned(context)
        importing = ImportTemplate(data=self.samples, name=self.import_as)
        made = importing.run(_part(context, 0, _IMPORT_PERCENT))
        request = self.model_copy(update={"template": f"{made['name']}@{made['version']}"})
        result = request._tuned(_part(context, _IMPORT_PERCENT, 100))
        return result.model_copy(update={"remarks": list(dict.fromkeys([*made["remarks"], *result.remarks]))})

    def _tuned(self, context: Context) -> Tuning:
        from specimen.tuning.captures.tuner import tune_captures
        from specimen.tuning.tuner import REPORT_FILE, opened, run_tuning

        page, library = self.report, context.library
        if page and (page.is_dir() or not os.access(page.parent, os.W_OK)):
            raise InputError(f"the report cannot be written to {page}; name a file in a folder of your own")
        with tempfile.TemporaryDirectory(prefix="specimen-tuning-") as scratch:
            work, settings = self.work or Path(scratch), self.settings(TuningSettings, guides=[])
            asked = as_dataset(self.samples), settings, self.name, library, work, context.progress
            tune = run_tuning if self.template else tune_captures
            result = tune(*asked, own_guides=opened(self.guides, library), report=bool(page))
            if page:
                shutil.move(work / REPORT_FILE, page)
        return result

    def pinned(self, library: Library) -> dict[str, Any]:
        return {
            "template": self.template and open_template(self.template, library).asset.reference,
            "guides": pinned_detectors(self.guides, library),
            "portraits": open_portraits(self.portraits, library).reference,
        }

    def lane(self, library: Library) -> Lane:
        return lane_for(self.guides, library, long=True)

    def files(self, result: Tuning, library: Library) -> Iterable[Path]:
        trials = self.work.glob(TRIALS_FILE) if self.work else ()
        return library.find("profiles", result.profile).folder / PROFILE_FILE, *trials

    def printed(self, result: Tuning) -> dict[str, Any]:
        return super().printed(result) | {"report": self.report and self.report.resolve()}

    def summary(self, result: Tuning) -> str:
        lines = [f"Stored {result.profile}, from {result.samples} samples and {result.trials} trials."]
        if result.after or result.captures:
            held = result.held_out
            lines += [
                f"On {held} samples held out:" if held else "On the same samples, which flatter it:",
                table(("", "Real", "Untuned", "Tuned"), ([a, *b] for a, b in result.capture_rows()))
                if result.captures
                else _figures(result.before, result.after, result.after_matched),
            ]
        private = [f"PRIVATE: {self.report} shows your samples. Delete it with them."] if self.report else []
        return "\n".join(lines + notes(result.remarks) + private)


class MeasureConsistency(ConsistencySettings, Operation[Consistency]):
    samples: Data = Field(description="Your own documents; best, others than were tuned on")
    detectors: Detectors = Field([], description="A detector whose verdicts are compared")  # type: ignore[assignment]

    positional = ("samples",)
    examples: ClassVar = {"With a detector": {"profile": "ours", "samples": "others", "detectors": ["probe"]}}

    def run(self, context: Context) -> Consistency:
        from specimen.tuning.consistency import run_consistency
        from specimen.tuning.tuner import opened

        asked = as_dataset(self.samples), self.settings(ConsistencySettings, detectors=[]), context.library
        return run_consistency(
            *asked, context.progress, own_detectors=opened(self.detectors, context.library)
        )

    def pinned(self, library: Library) -> dict[str, Any]:
        profile = open_profile(self.profile, library).asset.reference
        return {"profile": profile, "detectors": pinned_detectors(self.detectors, library)}

    def lane(self, library: Library) -> Lane:
        return lane_for(self.detectors, library, long=True)

    def summary(self, result: Consistency) -> str:
        equalised, matched = (result.other, result) if self.match_artifacts else (result, result.other)
        title = f"{result.profile} on {result.samples} samples, {result.attacks} of them attacks:"
        return "\n".join([title, _figures(result.before, equalised, matched), *notes(result.remarks)])


def pinned_detectors(names: Iterable[Any], library: Library) -> list[str]:
    return [describe_detector(name, library).reference for name in names]


def _figures(*columns: Agreement | None) -> str:
    titles = ("Untuned", "Tuned", "--match-artifacts")
    shown: Mapping[str, Agreement] = {title: one for title, one in zip(titles, columns, strict=True) if one}

    def cell(figures: Agreement, name: str, detector: str | None, form: str) -> str:
        value = getattr(figures, name).get(detector) if detector else getattr(figures, name)
        ends = figures.intervals.get(f"{name}.{detector}" if detector else name)
        interval = f" ({ends[0]:{form}}–{ends[1]:{form}})" if ends else ""
        return "–" if value is None else f"{value:{form}}{interval}"

    def rows() -> Iterator[list[str]]:
        for name in ("field_ssim", "ssim", "colour_difference"):
            yield [name, *(cell(one, name, None, ".3f") for one in shown.values())]
        for detector in next(iter(shown.values())).consistency:
            forms = {"mismatch": ".3f", "consistency": ".1%", "score_gap": ".3f", "accuracy": ".1%"}
            for name, form in list(forms.items())[: 1 if detector.startswith("built-in ") else None]:
                yield [f"{detector} {name}", *(cell(one, name, detector, form) for one in shown.values())]

    return table(("", *shown), rows())
