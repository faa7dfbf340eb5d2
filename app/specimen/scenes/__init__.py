"""What lies behind a photographed document: generated surfaces and the user's photos."""

from specimen.scenes.catalogue import ScenesSummary, list_scenes, open_scenes
from specimen.scenes.generated import GENERATED
from specimen.scenes.scene import Photo, Scene, Scenes, Slot, Surface

__all__ = [
    "GENERATED",
    "Photo",
    "Scene",
    "Scenes",
    "ScenesSummary",
    "Slot",
    "Surface",
    "list_scenes",
    "open_scenes",
]
