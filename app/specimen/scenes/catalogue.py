"""Opens and lists collections of scenes."""

from collections.abc import Mapping
from dataclasses import dataclass

from specimen.core.library import Library
from specimen.scenes.generated import GENERATED, GeneratedScenes
from specimen.scenes.photos import read_photos
from specimen.scenes.scene import Scenes


@dataclass(frozen=True)
class ScenesSummary:
    name: str
    version: str | None
    count: int | None
    """None for the generated scenes, which have no end."""
    tags: Mapping[str, tuple[str, ...]]


def open_scenes(reference: str, library: Library) -> Scenes:
    """`generated`, or a user's photos by `name` or `name@version`."""
    if reference == GENERATED:
        return GeneratedScenes()
    return read_photos(library.find("scenes", reference, built_in=(GENERATED,)))


def list_scenes(library: Library) -> list[ScenesSummary]:
    stored = (read_photos(library.find("scenes", name)) for name in library.names("scenes"))
    return [
        ScenesSummary(GENERATED, None, None, GeneratedScenes().tags),
        *(ScenesSummary(s.asset.name, s.asset.version, len(s.photos), s.tags) for s in stored),
    ]
