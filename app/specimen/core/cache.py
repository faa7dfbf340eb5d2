"""A bound on the memory that decoded or generated images take."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from specimen.core.geometry import Array


class PixelCache:
    """Keeps the images used last, read-only, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._bytes = 0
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
            if self._images.setdefault(key, pixels) is pixels:
                self._bytes += pixels.nbytes
            while self._bytes > self._limit:
                self._bytes -= self._images.popitem(last=False)[1].nbytes
        return pixels
