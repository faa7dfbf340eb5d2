"""A data set for PyTorch's DataLoader that draws each image when it is asked for."""

import io
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import PIL.Image

from specimen.batch.folder import order_of, plan_of
from specimen.batch.interface import Image, image_at, plan_for, slots_of
from specimen.core.errors import InputError, hint
from specimen.core.files import PathLike
from specimen.plan.records import Plan
from specimen.plan.request import Request, Split


class DocumentDataset:
    """Item *i* is image *i* of the batch, whichever worker draws it: (pixels, 1 for an attack or else 0).

    `transform` is given a Pillow image. Without one, pixels are uint8, channels first.
    """

    def __init__(
        self,
        request: Request | Mapping[str, Any] | None = None,
        *,
        split: Split | None = None,
        transform: Callable[[PIL.Image.Image], Any] | None = None,
        metadata: PathLike | None = None,
        **keys: Any,
    ) -> None:
        plan = plan_for(request, metadata, keys)
        if plan.request.masks:
            raise InputError("masks are written only by generate()")
        splits = plan.layout.indices
        if split is not None and split not in splits:
            raise InputError(f"the request has no split '{split}'; {hint(split, splits)}")
        self.transform = transform
        self._order, self._library = order_of(plan), plan.assets.library
        self._ends = {name: _ends(plan, name) for name in splits if split in (None, name)}

    def __len__(self) -> int:
        return sum(int(ends[-1]) for ends in self._ends.values())

    def __getitem__(self, index: int) -> tuple[Any, int]:
        image = self.image(index)
        label = int(image.row["label"] == "attack")
        if self.transform:
            return self.transform(PIL.Image.open(io.BytesIO(image.data)).convert("RGB")), label
        return np.ascontiguousarray(image.pixels.transpose(2, 0, 1)), label

    def image(self, index: int) -> Image:
        """With its row and annotation."""
        index = range(len(self))[index]
        for split, ends in self._ends.items():
            if index < ends[-1]:
                position = int(np.searchsorted(ends, index, "right")) - 1
                unit = self._plan.layout.unit(split, position)
                return image_at(
                    self._plan, *slots_of(self._plan, self._plan.records(unit))[index - int(ends[position])]
                )
            index -= int(ends[-1])
        raise AssertionError

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is spawned makes its own plan."""
        return {key: value for key, value in vars(self).items() if key != "_plan"}

    @cached_property
    def _plan(self) -> Plan:
        return plan_of(self._order, self._library)


def _ends(plan: Plan, split: Split) -> np.ndarray:
    """How many of the split's images come before each unit, and then how many it has."""
    units, request = len(plan.layout.indices[split]), plan.request
    sides = {len(template.spec.sides.keys() & request.sides) for template in plan.assets.distinct_templates}
    if len(sides) == 1 and not request.paired:
        return np.arange(units + 1) * plan.images_in(plan.layout.unit(split, 0))
    return np.cumsum([0, *(plan.images_in(plan.layout.unit(split, at)) for at in range(units))])
