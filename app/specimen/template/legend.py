"""Where the two legends go, and how large they are. Nothing in a spec or a request changes their size."""

from specimen.core.geometry import Box, Size

LONG_TEXT = "SYNTHETIC SPECIMEN – NOT A VALID DOCUMENT"
SHORT_TEXT = "SYNTHETIC SPECIMEN"

# Shares of the card's height.
MARGIN = 0.015
MIN_LONG_WIDTH = 0.58
MIN_PORTRAIT_WIDTH = 0.27
_LONG_WIDTH = 1.14
_LONG_HEIGHT = 0.055
_SHORT_HEIGHT = 0.048


def long_box(card: Size, corner: tuple[int, int] | None) -> Box:
    """The long legend's plate; at the foot of the card unless the template moves it."""
    width, height = card
    margin = round(MARGIN * height)
    size = min(round(_LONG_WIDTH * height), width - 2 * margin), round(_LONG_HEIGHT * height)
    x, y = corner or ((width - size[0]) // 2, height - size[1] - 2 * margin)
    return Box(x, y, *size)


def serves_as_portrait(card: Size, ghost: Box) -> bool:
    return max(ghost.size) >= round(MIN_PORTRAIT_WIDTH * min(card))


def short_box(card: Size, portrait: Box) -> Box:
    """The plate across the foot of a portrait. It juts out from one that is too narrow for its letters."""
    height = round(_SHORT_HEIGHT * card[1])
    width = max(portrait.width, round(MIN_PORTRAIT_WIDTH * card[1]))
    return Box(portrait.x - (width - portrait.width) // 2, portrait.bottom - height, width, height)
