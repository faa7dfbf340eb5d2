"""`specimen tune`, `consistency` and `profile …`."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from specimen.cli import remote
from specimen.cli.output import Json, Name, group, pairs, report, table
from specimen.core.progress import progress_bar

if TYPE_CHECKING:
    from specimen.tuning.agreement import Agreement

app = group("")
profiles = group("List, show, export and add profiles.")
app.add_typer(profiles, name="profile")

Samples = Annotated[Path, typer.Option(metavar="DATA", help="The samples.")]
Template = Annotated[str, typer.Option(help="The template that the samples show.")]
Portraits = Annotated[str | None, typer.Option(help="The collection for twins' faces.")]
View = Annotated[str | None, typer.Option(help="template, scan or mobile. Default: told from each image.")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same result. Default: 0.")]
Trials = Annotated[int | None, typer.Option(help="Default: 4 for each parameter, up to 40. 0: no search.")]
Work = Annotated[Path | None, typer.Option(help="A folder for fits and scores, to resume from.")]
Detectors = Annotated[list[str] | None, typer.Option(help="A detector to compare verdicts of.")]
Profile = Annotated[str, typer.Argument(help="A profile's name, or name@version.")]


@app.command()
def tune(
    template: Template,
    samples: Samples,
    name: Name,
    guide: Annotated[list[str] | None, typer.Option(help="A detector to agree with.")] = None,
    ssim_weight: Annotated[float | None, typer.Option(help="λ0 of the objective. Default: 1.")] = None,
    guide_weight: Annotated[
        list[float] | None, typer.Option(help="λ of each guide. Default: 1/guides.")
    ] = None,
    search: Annotated[str | None, typer.Option(help="bayes (the default) or hyperband.")] = None,
    trials: Trials = None,
    max_calls: Annotated[
        int | None, typer.Option(help="Images for each remote guide. Default: 1000.")
    ] = None,
    free: Annotated[
        list[str] | None, typer.Option(metavar="PARAMETER[=LOW..HIGH|=A;B;C]", help="Search this too.")
    ] = None,
    fix: Annotated[
        list[str] | None, typer.Option(metavar="PARAMETER=VALUE", help="A value, or a distribution in JSON.")
    ] = None,
    portraits: Portraits = None,
    view: View = None,
    max_samples: Annotated[int | None, typer.Option(help="The most to tune on. Default: 40.")] = None,
    hold_out: Annotated[float | None, typer.Option(help="The share to hold out. Default: 0.2.")] = None,
    seed: Seed = None,
    page: Annotated[
        Path | None, typer.Option("--report", help="The private report. Default: NAME.private.html.")
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write nothing that shows samples.")] = False,
    work: Work = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Tune a template's parameters on samples, and store them as a profile."""
    from specimen.core.errors import InputError
    from specimen.core.files import parse_json
    from specimen.core.library import check_name
    from specimen.tuning.interface import tune as run
    from specimen.tuning.results import Tuning

    if page and no_report:
        raise InputError("give --report or --no-report, not both")
    page = None if no_report else page or Path(f"{check_name(name)}.private.html")
    freed = pairs(
        [item if "=" in item else f"{item}=" for item in free or ()], "--free", "PARAMETER[=VALUES]"
    )
    asked: dict[str, Any] = {
        "template": template,
        "name": name,
        "guides": guide or [],
        "ssim_weight": ssim_weight,
        "guide_weights": guide_weight or None,
        "search": search,
        "trials": trials,
        "max_calls": max_calls,
        "free": {key: text.replace("..", ";").split(";") if text else [] for key, text in freed.items()},
        "fix": {
            key: parse_json(text, f"--fix {key}") if text.startswith("{") else text
            for key, text in pairs(fix, "--fix", "PARAMETER=VALUE").items()
        },
        "portraits": portraits,
        "view": view,
        "max_samples": max_samples,
        "hold_out": hold_out,
        "seed": seed,
    }
    if server:
        remote.refuse(work=work)
        job, told = remote.run(server, "tunings", asked, {"samples": samples})
        remote.fetch(job, "report.html", page, 0o600)
        result = Tuning(**told)
    else:
        with progress_bar("Tuning") as progress:
            result = run(samples, report=page, work=work, progress=progress, **asked)
    lines = [f"Stored {result.profile}, from {result.samples} samples and {result.trials} trials."]
    if result.after:
        lines += [
            f"On {result.held_out} samples held out:"
            if result.held_out
            else "On the same samples, which flatter it:",
            _figures(
                {"Untuned": result.before, "Tuned": result.after, "--match-artifacts": result.after_matched}
            ),
        ]
    lines += [f"Note: {remark}." for remark in result.remarks]
    if page:
        lines.append(f"PRIVATE: {page} shows your samples. Delete it with them.")
    report(as_json, result.model_dump(mode="json") | {"report": page and page.resolve()}, "\n".join(lines))


@app.command()
def consistency(
    profile: Annotated[str, typer.Option(help="The profile to measure.")],
    samples: Samples,
    detector: Detectors = None,
    match_artifacts: Annotated[
        bool, typer.Option("--match-artifacts", help="Compress each class as the profile's samples were.")
    ] = False,
    before: Annotated[bool, typer.Option("--before", help="Measure the untuned template too.")] = False,
    portraits: Portraits = None,
    view: View = None,
    seed: Seed = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Measure how well a profile's twins agree with samples."""
    from specimen.tuning.interface import consistency as run
    from specimen.tuning.results import Consistency

    asked: dict[str, Any] = {
        "profile": profile,
        "detectors": detector or [],
        "match_artifacts": match_artifacts,
        "before": before,
        "portraits": portraits,
        "view": view,
        "seed": seed,
    }
    if server:
        result = Consistency(**remote.run(server, "consistencies", asked, {"samples": samples})[1])
    else:
        with progress_bar("Comparing") as progress:
            result = run(samples, progress=progress, **asked)
    equalised, matched = (result.other, result) if match_artifacts else (result, result.other)
    lines = [
        f"{result.profile} on {result.samples} samples, {result.attacks} of them attacks:",
        _figures({"Untuned": result.before, "Tuned": equalised, "--match-artifacts": matched}),
        *(f"Note: {remark}." for remark in result.remarks),
    ]
    report(as_json, result.model_dump(mode="json"), "\n".join(lines))


@profiles.command("list")
def list_(server: remote.Server = None, as_json: Json = False) -> None:
    """List the profiles."""
    from specimen.core.library import Library
    from specimen.tuning.profiles import list_profiles

    found = remote.listed(server, "profiles") if server else list_profiles(Library())
    rows = [(p.name, p.version, p.template or "any", p.parameters, ", ".join(p.guides)) for p in found]
    report(as_json, {"profiles": found}, table(("Name", "Version", "Template", "Parameters", "Guides"), rows))


@profiles.command()
def show(profile: Profile, as_json: Json = False) -> None:
    """Print a profile's parameters."""
    from specimen.core.library import Library
    from specimen.plan.profile import open_profile

    stored = open_profile(profile, Library())
    content = stored.profile.model_dump(mode="json", exclude_none=True)
    plain = stored.profile.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
    rows = [(key, json.dumps(choice)) for key, choice in plain.get("parameters", {}).items()]
    for label, own in plain.get("artifacts", {}).items():
        rows += [
            (f"{key} ({label}, with --match-artifacts)", json.dumps(choice)) for key, choice in own.items()
        ]
    title = f"{stored.asset.reference} for {stored.profile.template or 'any template'}"
    guided = f"; guided by {', '.join(stored.profile.guides)}" if stored.profile.guides else ""
    text = f"{title}{guided}\n{table(('Parameter', 'Value'), rows)}"
    report(as_json, {"profile": stored.asset.reference} | content, text)


@profiles.command()
def export(
    profile: Profile,
    out: Annotated[Path | None, typer.Option(help="The file to write. Default: NAME.profile.json.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Write a profile as a file. It holds nothing of the samples' content."""
    from specimen.core.files import write_whole
    from specimen.core.library import Library
    from specimen.tuning.profiles import export_profile

    if server:
        data = json.dumps(remote.connect(server).get(f"profiles/{profile}"), indent=2).encode()
    else:
        data = export_profile(profile, Library())
    out = out or Path(f"{profile.partition('@')[0]}.profile.json")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, data)
    report(as_json, {"out": out}, f"Wrote {out}.")


@profiles.command()
def add(file: Path, name: Name, server: remote.Server = None, as_json: Json = False) -> None:
    """Store a profile from a file."""
    from specimen.core.files import read_limited
    from specimen.core.library import Library
    from specimen.tuning.profiles import MAX_BYTES, add_profile

    if server:
        added = remote.connect(server).add("profiles", {"name": name}, file)
    else:
        added = vars(add_profile(read_limited(file, MAX_BYTES), name, Library(), file.name))
    report(as_json, added, f"Added {name}@{added['version']}.")


def _figures(columns: Mapping[str, "Agreement | None"]) -> str:
    shown = {title: figures for title, figures in columns.items() if figures}

    def cell(figures: "Agreement", name: str, detector: str | None, form: str) -> str:
        value = getattr(figures, name)[detector] if detector else getattr(figures, name)
        ends = figures.intervals.get(f"{name}.{detector}" if detector else name)
        return (
            "–"
            if value is None
            else f"{value:{form}}" + (f" ({ends[0]:{form}}–{ends[1]:{form}})" if ends else "")
        )

    def rows() -> Iterator[list[Any]]:
        for name in ("field_ssim", "ssim", "colour_difference"):
            yield [name, *(cell(figures, name, None, ".3f") for figures in shown.values())]
        for detector in next(iter(shown.values())).consistency:
            for name, form in (("consistency", ".1%"), ("score_gap", ".3f"), ("accuracy", ".1%")):
                yield [
                    f"{detector} {name}",
                    *(cell(figures, name, detector, form) for figures in shown.values()),
                ]

    return table(("", *shown), rows())
