"""One bound on the memory that textures and photos take together."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from specimen.core.geometry import Array

LIMIT = 119_000_000  # bytes; holds every generated texture of one split


class PixelCache:
    """Keeps the images used last, read-only, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._images: OrderedDict[Hashable, Array] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Array]) -> Array:
        with self._lock:
            if key in self._images:
                self._images.move_to_end(key)
                return self._images[key]
        pixels = make()
        pixels.flags.writeable = False
        with self._lock:
            self._images[key] = pixels
            while sum(image.nbytes for image in self._images.values()) > self._limit:
                self._images.popitem(last=False)
        return pixels


backdrops = PixelCache(LIMIT)
