"""Runs a training so that it can be stopped at any step, and go on from there."""

import io
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch

from specimen.core.permissions import write_private

SAVE_EVERY = 60.0  # seconds


def run_steps(
    steps_from: Callable[[int], Iterable[object]],
    parts: Mapping[str, Any],
    checkpoint: Path | None,
    on_step: Callable[[int], None],
) -> None:
    """`steps_from(n)` takes the steps that follow the first n, and yields after each.

    `parts` are all that changes in training; each has a `state_dict`. If each step's randomness comes from
    its number, a resumed run ends as a whole one. `on_step` stops the run by raising.
    """
    done, saved = 0, time.monotonic()
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            if state[name]:  # a gradient scaler has no state on a CPU, and a GPU may take over
                part.load_state_dict(state[name])
        done = state["step"]

    def save() -> None:
        if checkpoint:
            states = {name: part.state_dict() for name, part in parts.items()}
            torch.save(states | {"step": done}, file := io.BytesIO())
            write_private(checkpoint, file.getvalue())

    for _ in steps_from(done):
        done += 1
        if time.monotonic() - saved > SAVE_EVERY:
            save()
            saved = time.monotonic()
        try:
            on_step(done)
        except BaseException:
            save()
            raise
