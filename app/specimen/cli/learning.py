"""`specimen learn` and `specimen generators`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from specimen.cli import remote
from specimen.cli.output import Json, Name, group, report, table
from specimen.core.progress import progress_bar

app = group("")
Number = int | None


@app.command()
def learn(
    kind: Annotated[str, typer.Argument(help="pix2pix, pix2pixhd, cyclegan, cut or diffusion.")],
    data: Annotated[Path, typer.Argument(help="Bona fide images; for a GAN, with prints or screens too.")],
    name: Name,
    preset: Annotated[str | None, typer.Option(help="paper (the default), or small for a CPU.")] = None,
    attack: Annotated[str | None, typer.Option(help="GANs: the kind to learn, if DATA has several.")] = None,
    epochs: Annotated[Number, typer.Option(help="Passes over the cards.")] = None,
    steps: Annotated[Number, typer.Option(help="In place of --epochs.")] = None,
    size: Annotated[Number, typer.Option(help="The card's longer side, in pixels.")] = None,
    crop: Annotated[Number, typer.Option(help="GANs: the side of the training crops.")] = None,
    filters: Annotated[Number, typer.Option(help="In the first layer.")] = None,
    blocks: Annotated[Number, typer.Option(help="Residual blocks.")] = None,
    residual: Annotated[bool | None, typer.Option(help="GANs: learn a change to the input.")] = None,
    perceptual: Annotated[bool | None, typer.Option(help="pix2pixhd: add the VGG loss.")] = None,
    identity: Annotated[float | None, typer.Option(help="cyclegan: the identity loss's weight.")] = None,
    batch_size: Annotated[Number, typer.Option(help="Cards in each step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="The optimiser's step size.")] = None,
    seed: Annotated[
        Number, typer.Option(help="Decides the first weights, pairs and crops. Default: 0.")
    ] = None,
    vae: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="diffusion: a VAE's folder.")
    ] = None,
    sheet: Annotated[Path | None, typer.Option(help="The sample sheet. Default: NAME.private.jpg.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Learn an attack kind from data. The same command goes on where an interrupted one stopped."""
    given = dict(locals())
    from specimen import learning
    from specimen.core.library import check_name
    from specimen.generators.settings import LearningSettings

    asked: dict[str, Any] = {key: given[key] for key in LearningSettings.model_fields} | {
        "kind": kind.lower(),
        "name": name,
    }
    sheet = sheet or Path(f"{check_name(name)}.private.jpg")
    if server:
        remote.refuse(vae=vae)
        job, learned = remote.run(server, "learnings", asked, {"data": data})
        remote.fetch(job, "sheet.jpg", sheet if "sheet.jpg" in job.status().files else None, 0o600)
    else:
        with progress_bar("Learning") as progress:
            learned = learning.learn(data=data, sheet=sheet, vae=vae, progress=progress, **asked).summary()
    lines = [
        f"Learned {name}@{learned['version']} from {learned['examples']:,} examples. See {sheet}",
        *([f"{learned['dropped']:,} badly aligned pairs were dropped."] if learned["dropped"] else []),
        "PRIVATE: it can reproduce your images, so no batch can use it."
        if learned["private"]
        else f"Use it with --attack {name}=SHARE.",
    ]
    report(as_json, learned | {"sheet": sheet}, "\n".join(lines))


@app.command()
def generators(server: remote.Server = None, as_json: Json = False) -> None:
    """List the learned generators."""
    from specimen.core.library import Library
    from specimen.generators.stored import list_generators

    found = (
        remote.connect(server).get("generators")["generators"]
        if server
        else [one.summary() for one in list_generators(Library())]
    )
    rows = [(g["name"], g["version"], g["kind"], g["steps"], "private" * g["private"]) for g in found]
    report(as_json, {"generators": found}, table(("Name", "Version", "Kind", "Steps", ""), rows))
