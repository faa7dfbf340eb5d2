"""Which part of a user's photo a picture shows."""

import numpy as np

from specimen.core.alignment import rectify
from specimen.core.geometry import Array, Box, Size, frame, project, rotation, scaling, translation

_LEAST_ZOOM = 1.01
"""At its own scale a photo keeps the traces of its JPEG blocks, and their absence would give away a sheet or
a screen that fills the frame."""
_MOST_ZOOM = 1.35
_ROOM = 0.015  # kept free around the document, as a share of the frame's shorter side


def reframe(
    photo: Array, size: Size, quad: Array | None, closeness: float, roll: float, place: Array
) -> tuple[Array, Array, float]:
    """The picture, the homography from the photo to it, and the roll for which there was room.

    The picture lies within the photo, and holds the quad if it can. `closeness` runs from 0, all of the
    photo, to 1; `place` runs from 0 to 1 over the places that are left.
    """
    whole, wanted = np.array(frame(photo).size), np.array(size)
    quarter = 0
    # A wide photo is turned to fill a tall frame, as if the phone had been: a crop would cut its document.
    if quad is not None and np.diff(whole) * np.diff(wanted) < 0:
        quarter = -90 if quad[1, 1] > quad[0, 1] else 90
    filling, room = (wanted / (whole[::-1] if quarter else whole)).max(), wanted * (1 - 2 * _ROOM)
    for turn in (roll * share for share in (1, 0.7, 0.5, 0.3, 0.15, 0.05, 0)):
        turned = rotation(quarter + turn)
        extent = np.abs(turned[:2, :2]).T @ wanted  # of the frame along the photo's axes
        least, most = _LEAST_ZOOM * (extent / whole).max(), _MOST_ZOOM * filling
        if quad is not None:
            most = min(most, (room / np.ptp(project(turned, quad), axis=0)).min())
        if least > most and turn:
            continue
        zoom = least * max(1, most / least) ** closeness
        centre = whole / 2 + (0.5 - place) * (whole - extent / zoom)
        if quad is not None:
            seen = project(turned, quad)
            corner = seen.min(axis=0) - place * (room / zoom - np.ptp(seen, axis=0))
            centre = project(turned.T, corner + room / zoom / 2).clip(
                extent / zoom / 2, whole - extent / zoom / 2
            )
        to_frame = translation(*wanted / 2) @ scaling(zoom, zoom) @ turned @ translation(*-centre)
        if quad is None or (np.abs(project(to_frame, quad) / wanted - 0.5) < 0.5 - _ROOM / 2).all():
            break
    return rectify(photo, np.linalg.inv(to_frame), Box(0, 0, *size)), to_frame, turn
