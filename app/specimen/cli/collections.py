"""The commands that add and list portraits, scenes, textures and fonts."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from specimen.cli import remote
from specimen.cli.output import Json, Name, group, pairs, report, table
from specimen.core.additions import Added
from specimen.core.errors import InputError
from specimen.core.progress import progress_bar

portraits = group("Add, fetch and list collections of synthetic faces.")
scenes = group("Add and list collections of photos for the mobile view.")
textures = group("Add and list print and screen textures; each is an attack kind.")
fonts = group("Add and list fonts.")
Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False)]


@portraits.command("add")
def add_portraits(folder: Folder, name: Name, server: remote.Server = None, as_json: Json = False) -> None:
    """Add a folder of synthetic faces with an index. Never add photos of real people."""
    from specimen.core.library import Library
    from specimen.people.portraits import intake

    if server:
        added = remote.collect(server, "portraits", folder, name=name)
    else:
        with progress_bar("Framing") as progress:
            added = intake.add_portraits(folder, name, Library(), progress)
    report(as_json, added, _outcome(added, "portraits"))


@portraits.command()
def fetch(
    source: Annotated[str, typer.Argument(help="Only `faker`: 200 CC0 faces.")] = "faker",
    name: Name = "faker",
    url: Annotated[str | None, typer.Option(help="A mirror of the publisher's files.")] = None,
    as_json: Json = False,
) -> None:
    """Download a public set of synthetic faces."""
    from specimen.core.library import Library
    from specimen.people.portraits.download import fetch_faker

    if source != "faker":
        raise InputError(f"'{source[:80]}' cannot be fetched; the only source is faker")
    with progress_bar("Fetching") as progress:
        added = fetch_faker(Library(), name, progress=progress, **({"url": url} if url else {}))
    report(as_json, added, _outcome(added, "portraits"))


@portraits.command("list")
def list_portraits(server: remote.Server = None, as_json: Json = False) -> None:
    """List the portrait collections."""
    from specimen.core.library import Library
    from specimen.people import portraits

    found = remote.listed(server, "portraits") if server else portraits.list_portraits(Library())
    rows = [(one.name, one.count or "unlimited", ", ".join(one.groups)) for one in found]
    report(as_json, {"portraits": found}, table(("Name", "Faces", "Groups"), rows))


@scenes.command("add")
def add_scenes(
    folder: Folder,
    name: Name,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A tag for all photos.")] = None,
    empty: Annotated[bool, typer.Option("--empty", help="The photos hold no document.")] = False,
    refine: Annotated[
        bool | None,
        typer.Option(
            help="Ask Segment Anything about every photo, or none. Default: the doubtful ones, "
            "with the ml extra."
        ),
    ] = None,
    sam: Annotated[str | None, typer.Option(help="Another Segment Anything model's name or folder.")] = None,
    dino: Annotated[str | None, typer.Option(help="A Grounding DINO model's name or folder.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Add a folder of photos. A document in a photo is erased, and ours takes its place."""
    from specimen.core.library import Library
    from specimen.scenes import intake

    tags = pairs(tag, "--tag", "KEY=VALUE")
    asked: dict[str, Any] = {"name": name, "tags": tags, "empty": empty, "refine": refine}
    if server:
        remote.refuse(sam=sam, dino=dino)
        added = remote.collect(server, "scenes", folder, **asked)
    else:
        with progress_bar("Reading") as progress:
            added = intake.add_scenes(
                folder, library=Library(), sam=sam, dino=dino, progress=progress, **asked
            )
    report(as_json, added, _outcome(added, "scenes"))


@scenes.command("list")
def list_scenes(server: remote.Server = None, as_json: Json = False) -> None:
    """List the scene collections and their tags."""
    from specimen.core.library import Library
    from specimen.scenes import catalogue

    found = remote.listed(server, "scenes") if server else catalogue.list_scenes(Library())
    rows = [
        (one.name, one.count or "unlimited", "; ".join(f"{k}: {', '.join(v)}" for k, v in one.tags.items()))
        for one in found
    ]
    report(as_json, {"scenes": found}, table(("Name", "Scenes", "Tags"), rows))


@textures.command("add")
def add_textures(
    folder: Folder,
    name: Name,
    medium: Annotated[
        Literal["print", "screen"], typer.Option(case_sensitive=False, help="What the patches were on.")
    ],
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Make an attack kind from photos of blank printed or displayed patches."""
    from specimen.attacks import registry, textures
    from specimen.core.library import Library

    if server:
        added = remote.collect(server, "textures", folder, name=name, medium=medium)
    else:
        registry.check_new_name(name, "textures", Library())
        with progress_bar("Reading") as progress:
            added = textures.add_textures(folder, name, medium, Library(), progress)
    report(as_json, added, f"{_outcome(added, 'textures')}\nUse them with --attack {name}=SHARE.")


@textures.command("list")
def list_textures(as_json: Json = False) -> None:
    """List the texture collections."""
    from specimen.attacks.textures import open_textures
    from specimen.core.library import Library

    library = Library()
    opened = [open_textures(name, library) for name in library.names("textures")]
    found = [
        {"name": t.asset.name, "version": t.asset.version, "medium": t.medium, "count": t.count}
        for t in opened
    ]
    report(
        as_json,
        {"textures": found},
        table(("Name", "Version", "Medium", "Count"), (list(t.values()) for t in found)),
    )


@fonts.command("add")
def add_fonts(folder: Folder, name: Name, server: remote.Server = None, as_json: Json = False) -> None:
    """Add a folder of TrueType or OpenType fonts."""
    from specimen.core.library import Library
    from specimen.template import fonts

    if server:
        version = remote.connect(server).add("fonts", {"name": name}, folder)["version"]
    else:
        version = fonts.add_fonts(folder, name, Library()).version
    report(as_json, {"name": name, "version": version}, f"Added {name}@{version}.")


@fonts.command("list")
def list_fonts(as_json: Json = False) -> None:
    """List the font families."""
    from specimen.core.library import Library
    from specimen.template.fonts import open_fonts

    families = open_fonts(Library()).families.values()
    rows = [(f.name, f.kind, sorted({face.weight for face in f.faces})) for f in families]
    found = [dict(zip(("family", "kind", "weights"), row, strict=True)) for row in rows]
    report(as_json, {"fonts": found}, table(("Family", "Kind", "Weights"), rows))


def _outcome(added: Added, what: str) -> str:
    lines = [f"Added {added.added} {what} as {added.name}@{added.version}."]
    return "\n".join(lines + [f"Left out {item.file}: {item.reason}" for item in added.skipped])
