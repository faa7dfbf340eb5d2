"""Draws illustrated faces: painted parts are chosen, coloured and stacked, and the whole is then reshaped."""

import math

import cv2

from specimen.core.geometry import Array, Size
from specimen.people.portraits.illustration.looks import Looks, looks_of
from specimen.people.portraits.illustration.parts import WIDTH, layer, plane, ramp, reach, relief, tinted
from specimen.people.portraits.illustration.shape import reshaped
from specimen.people.portraits.model import Portrait, visible_part

_EYE_WHITE = (214, 203, 196)
_LENS = (225, 232, 240)


def draw(portrait: Portrait, seed: int, size: Size) -> Array:
    """RGBA pixels with straight alpha."""
    looks = looks_of(portrait, seed)
    # A warp that shrinks by more than a half skips pixels, so a small face is drawn large and averaged down.
    times = math.ceil(0.6 * WIDTH * visible_part(size)[0] / size[0])
    large = size[0] * times, size[1] * times
    pixels = reshaped(_painted(looks), looks.proportions, looks.mirrored, reach(f"hair/{looks.hair}"), large)
    return pixels if times == 1 else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _painted(looks: Looks) -> Array:
    eyes = f"{'lashes' if looks.lashes else 'plain'}/{looks.eyes}"
    adult = plane("head/man" if looks.man else "head/woman")
    light = cv2.addWeighted(adult, 1 - looks.childhood, plane("head/child"), looks.childhood, 0)
    relief(f"nose/{looks.nose}").press(light, (1 if looks.man else 0.88) - 0.35 * looks.childhood)
    relief(f"lids-{eyes}").press(light)
    relief(f"muzzle/{looks.mouth}").press(light)
    relief(f"marks/{looks.marks}").press(light, 1 - looks.childhood)
    relief("age/folds").press(light, looks.folds)
    relief("age/wrinkles").press(light, looks.wrinkles)

    # The darker the skin, the more of its form shows as sheen.
    sheen = (255 - looks.skin[0]) / 100
    canvas = tinted(light, ramp(looks.skin, 0.45, sheen))
    hair = ramp(looks.hair_colour, 0.1, max(0, 170 - looks.hair_colour[0]) / 280)
    layer("flush/cheeks").paint(canvas, ramp(looks.flush, 0.45, sheen))
    layer(f"eyes-{eyes}", 2).paint(canvas, ramp(_EYE_WHITE, 0.15), ramp(looks.iris))
    layer(f"brows/{looks.brows}").paint(canvas, ramp(looks.brow_colour))
    layer(f"lips/{looks.mouth}").paint(canvas, ramp(looks.lips, 0.3, 1.0))
    layer(f"clothes/{looks.clothes}", 3).paint(canvas, *map(ramp, looks.cloths))
    if looks.beard:
        layer(f"beard/{looks.beard}").paint(canvas, hair)
    if looks.glasses is not None:
        layer(f"glasses/{looks.glasses}", 2).paint(canvas, ramp(looks.frames, 0.0, 1.0), ramp(_LENS))
    layer(f"hair/{looks.hair}").paint(canvas, hair)
    outline = cv2.max(plane(f"hair/{looks.hair}"), plane(f"clothes/{looks.clothes}"))
    return cv2.insertChannel(outline, canvas, 3)
