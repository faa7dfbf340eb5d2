"""Turns a photo of the card on its table into a screen that shows that photo."""

import cv2
import numpy as np

from specimen.capture.pose import Pose
from specimen.capture.room import SHRINK, room
from specimen.capture.subject import Display, Replay, fill, in_front, magnification, plain, silhouette
from specimen.core.geometry import Array, frame, project, rotation


def screen_camera(display: Display, pose: Pose) -> Array:
    """The homography from the screen to the photo.

    A card lies askew within its own photo, whereas a phone is held nearly square to a screen.
    """
    if not display.replay:
        return pose.camera
    (x, y), (right_x, right_y) = project(pose.camera, np.array([[0, 0], [1, 0]]))
    roll = np.degrees(np.arctan2(right_y - y, right_x - x))
    return pose.camera @ rotation(display.replay.turn - (roll + 45) % 90 + 45)


def softness(display: Display | None, pose: Pose) -> float:
    """The blur that showing a photo adds, in the pixels of ours."""
    if not display or not display.replay:
        return 0
    return display.replay.softness * display.pitch * magnification(pose.camera, np.zeros(2))


def show(pixels: Array, display: Display, replay: Replay, pose: Pose, rng: np.random.Generator) -> Array:
    """The photo in the screen's tones, within its viewer and the screen's edge."""
    camera, shown = screen_camera(display, pose), cv2.LUT(pixels, replay.tones)

    def fills_frame(outline: Array) -> bool:
        polygon = in_front(outline, camera).astype(np.float32)
        return all(cv2.pointPolygonTest(polygon, at, False) >= 0 for at in frame(pixels).quad.tolist())

    if fills_frame(replay.outline):
        return shown
    if not fills_frame(replay.panels[0].outline):
        desk = plain(tuple(rng.uniform(30, 110) * np.array([1, 0.9, 0.8])), pose.shrunk(SHRINK).size)
        pixels = cv2.resize(cv2.convertScaleAbs(room(desk, rng), alpha=rng.uniform(0.3, 0.7)), pose.size)
    for panel in replay.panels:
        if len(outline := in_front(panel.outline, camera)):
            fill(pixels, outline, panel.colour)
    cv2.copyTo(shown, silhouette(in_front(replay.outline, camera), frame(pixels)) & 128, pixels)
    return pixels
