"""`specimen study …`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from specimen.cli.output import Json, group, report
from specimen.core.progress import progress_bar

if TYPE_CHECKING:
    from specimen.studies import Study

app = group("Repeat a study of the docs on your own data.")
Many = list[str] | None
Seeds = Annotated[int, typer.Option(min=1, max=100, help="Runs, each with another seed.")]
Portraits = Annotated[str, typer.Option(help="The collection for generated faces.")]


@app.command()
def consistency(
    template: Annotated[str, typer.Option(help="The template that the samples show.")],
    samples: Annotated[Path, typer.Option(metavar="DATA", help="To tune on.")],
    check: Annotated[Path, typer.Option(metavar="DATA", help="Other people, to measure on.")],
    guide: Annotated[str, typer.Option(help="The detector that guides.")],
    detector: Annotated[Many, typer.Option(help="Another detector to measure with.")] = None,
    size: Annotated[
        list[int] | None, typer.Option(min=2, help="Samples to tune on. Default: 2, 20, 40.")
    ] = None,
    weight: Annotated[list[float] | None, typer.Option(min=0, help="A λ beside 1. Default: 0.2, 5.")] = None,
    seeds: Seeds = 3,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="For each search.")] = 12,
    cyclegan_steps: Annotated[int, typer.Option(min=0, help="Of the CycleGAN baseline; 0 for none.")] = 600,
    portraits: Portraits = "illustrated",
    as_json: Json = False,
) -> None:
    """What JPEG tables, SSIM, a guide and each search add to consistency."""
    from specimen import read_dataset, studies

    given: dict[str, Any] = {key: value for key, value in (("sizes", size), ("weights", weight)) if value}
    given |= {"seeds": seeds, "trials": trials, "cyclegan_steps": cyclegan_steps, "portraits": portraits}
    with progress_bar("Studying") as progress:
        data = read_dataset(samples), read_dataset(check)
        study = studies.consistency(*data, template, guide, detector or (), progress=progress, **given)
    _tell(study, as_json)


@app.command()
def utility(
    target: Annotated[Path, typer.Argument(metavar="DATA", help="Labelled images that were not tuned on.")],
    profile: Annotated[str, typer.Option(help="Tuned on other samples of the same kind.")],
    arch: Annotated[Many, typer.Option(help="A detector's architecture. Default: resnet50.")] = None,
    count: Annotated[int, typer.Option(min=20, help="Documents to train on.")] = 200,
    view: Annotated[str, typer.Option(help="The target's view: template, scan or mobile.")] = "template",
    portraits: Portraits = "illustrated",
    seeds: Seeds = 1,
    as_json: Json = False,
) -> None:
    """Train on generated documents alone, untuned and tuned, and test on your own."""
    from specimen import read_dataset, studies

    given: dict[str, Any] = {"count": count, "view": view, "portraits": portraits, "seeds": seeds}
    with progress_bar("Studying") as progress:
        study = studies.utility(
            read_dataset(target), profile, arch or ["resnet50"], progress=progress, **given
        )
    _tell(study, as_json)


@app.command()
def augmentation(
    data: Annotated[
        Path, typer.Argument(help="Bona fide images and prints or screens, with their subjects.")
    ],
    generator: Annotated[
        Many, typer.Option(help="A kind to learn, print, screen or a texture. Default: GANs and a simulator.")
    ] = None,
    attack: Annotated[str | None, typer.Option(help="The kind to study, if DATA has several.")] = None,
    preset: Annotated[str | None, typer.Option(help="Of the generators: paper (default) or small.")] = None,
    steps: Annotated[int | None, typer.Option(help="Of each generator's training.")] = None,
    arch: Annotated[str, typer.Option(help="The detector's architecture.")] = "gan-attacks",
    network: Annotated[str, typer.Option(help="The timm model for FID.")] = "inception-v3",
    seed: Annotated[int, typer.Option(min=0, help="Decides the halves and every training.")] = 0,
    page: Annotated[Path, typer.Option("--report", dir_okay=False, help="The report.")] = Path(
        "augmentation.html"
    ),
    as_json: Json = False,
) -> None:
    """Train on half of the real data, on all, and on half with synthetic attacks."""
    from specimen import read_dataset, studies

    with progress_bar("Studying") as progress:
        study = studies.augmentation(
            read_dataset(data),
            [name.lower() for name in generator or ()],
            attack=attack,
            learning={"preset": preset, "steps": steps},
            detector={"arch": arch},
            network=network,
            seed=seed,
            report=page,
            progress=progress,
        )
    _tell(study, as_json, f"\nThe report is {page}")


def _tell(study: "Study", as_json: bool, more: str = "") -> None:
    report(as_json, study.model_dump(mode="json"), study.markdown() + more)
