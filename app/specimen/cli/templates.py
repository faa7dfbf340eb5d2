"""`specimen template …`."""

from pathlib import Path
from typing import Annotated

import typer

from specimen.cli import remote
from specimen.cli.output import Json, Name, group, report, table
from specimen.core.progress import progress_bar

app = group("List, show, check, add and import templates.")
NameOrFolder = Annotated[str, typer.Argument(metavar="TEMPLATE", help="A template's name or folder.")]


@app.command("list")
def list_(server: remote.Server = None, as_json: Json = False) -> None:
    """List the templates."""
    from specimen.batch.template_trial import summary
    from specimen.core.library import Library
    from specimen.template.catalogue import open_template, template_names

    library = Library()
    if server:
        found = remote.connect(server).get("templates")["templates"]
    else:
        found = [summary(open_template(name, library)) for name in template_names(library)]
    rows = [
        (t["name"], t["title"], "{}×{}".format(*t["size"]), t["dpi"], ", ".join(t["sides"])) for t in found
    ]
    report(as_json, {"templates": found}, table(("Name", "Title", "Pixels", "dpi", "Sides"), rows))


@app.command()
def show(
    template: NameOrFolder,
    out: Annotated[Path | None, typer.Option(help="The PNG to write. Default: NAME-boxes.png.")] = None,
    as_json: Json = False,
) -> None:
    """Draw a template with its boxes, and list its fields."""
    from specimen.batch.template_trial import details, find_template, with_boxes
    from specimen.core.images import write_picture
    from specimen.core.library import Library

    library = Library()
    found = find_template(template, library)
    out = out or Path(f"{found.name}-boxes.png")
    write_picture(out, with_boxes(found, library))
    rows = [(name, field.kind, field.side, list(field.box)) for name, field in found.spec.fields.items()]
    report(
        as_json, details(found) | {"out": out}, f"{table(('Field', 'Kind', 'Side', 'Box'), rows)}\nSee {out}"
    )


@app.command()
def check(
    template: Annotated[str | None, typer.Argument(help="A template's name or folder. Default: all.")] = None,
    as_json: Json = False,
) -> None:
    """Explain what is wrong with a template."""
    from specimen.batch.template_trial import find_template, try_out
    from specimen.core.library import Library
    from specimen.template.catalogue import template_names

    library = Library()
    found = [find_template(name, library) for name in ([template] if template else template_names(library))]
    for one in found:
        try_out(one, library)
    names = [one.name for one in found]
    report(as_json, {"ok": True, "templates": names, "problems": []}, f"No faults in {', '.join(names)}.")


@app.command()
def add(folder: Path, server: remote.Server = None, as_json: Json = False) -> None:
    """Store a template, so that requests can use it by its name."""
    from specimen.batch.template_trial import summary, try_out
    from specimen.core.library import Library
    from specimen.template.catalogue import add_template

    if server:
        added = remote.connect(server).add("templates", {}, folder)
    else:
        library = Library()
        try_out(add_template(folder, library, named=False), library)
        added = summary(add_template(folder, library))
    report(as_json, added, f"Added {added['name']}@{added['version']}.")


@app.command("import")
def import_(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="Genuine samples, with VIA or COCO boxes.")],
    name: Name,
    title: Annotated[str | None, typer.Option(help="Default: its name.")] = None,
    size_mm: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="Default: the standard format of the samples' shape."),
    ] = None,
    locale: Annotated[
        list[str] | None, typer.Option(help="Of generated names. Default: the one most like the samples'.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="The design to import, where DATA holds several.")] = None,
    server: remote.Server = None,
    as_json: Json = False,
) -> None:
    """Make a template from annotated samples, with their personal data erased."""
    from specimen.batch.template_trial import summary
    from specimen.core.library import Library
    from specimen.datasets import read_dataset
    from specimen.importer import import_template

    if server:
        asked = {"name": name, "title": title, "size_mm": size_mm, "locales": locale, "only": only}
        added = remote.run(server, "imports", asked, {"data": data})[1]
        notes = "".join(f"Note: {remark}.\n" for remark in added["remarks"])
        report(as_json, added, f"{notes}Imported {name}@{added['version']}.")
        return
    dataset = read_dataset(data)
    remarks = list(dataset.remarks)
    with progress_bar("Importing") as progress:
        made = import_template(
            dataset, name, Library(), title=title, size_mm=size_mm, locales=locale or (), only=only,
            progress=progress, remark=remarks.append,
        )  # fmt: skip
    assert made.spec.imported
    samples, folder = made.spec.imported.samples, made.asset.folder
    rows = [
        (key, field.kind, field.side, field.annotated_as or "(found)", list(field.box))
        for key, field in made.spec.fields.items()
    ]
    lines = [
        table(("Field", "Kind", "Side", "Annotated as", "Box"), rows),
        *(f"Note: {remark}." for remark in remarks),
        f"Imported {made.asset.reference} from {samples} samples. Look at its blank in {folder}",
    ]
    report(
        as_json, summary(made) | {"samples": samples, "folder": folder, "remarks": remarks}, "\n".join(lines)
    )
