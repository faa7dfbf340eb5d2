"""A bound on the memory that decoded or generated images take."""

import threading
from collections.abc import Callable, Hashable

from cachetools import LRUCache, cached

from specimen.core.geometry import Array


class PixelCache:
    """Keeps the images used last, read-only, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        images = LRUCache[Hashable, Array](limit, getsizeof=lambda pixels: pixels.nbytes)
        self.get = cached(images, key=lambda key, _make: key, lock=threading.Lock())(_made)
        """`get(key, make)` gives the image that is kept under the key, or else the one that `make` makes."""


def _made(_key: Hashable, make: Callable[[], Array]) -> Array:
    pixels = make()
    pixels.flags.writeable = False
    return pixels
