"""One bound on the memory that textures and photos take together."""

from specimen.core.cache import PixelCache

backdrops = PixelCache(119_000_000)  # bytes; holds every generated texture of one split
