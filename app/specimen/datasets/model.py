"""What every layout is read into. Values may be real people's, so no repr shows one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from specimen.core.errors import InputError, Problem, hint
from specimen.core.geometry import Array
from specimen.core.splits import is_held_out, read_split, split_named

Label: TypeAlias = Literal["bona_fide", "attack"]
Layout: TypeAlias = Literal["batch", "sidtd", "midv-2020", "dlc-2021", "csv", "folders"]
Columns: TypeAlias = dict[str, str | int | float]
NONE, UNKNOWN = "none", "unknown"
_SHOWN = 10


@dataclass(frozen=True)
class Region:
    quad: Array
    value: str = field(default="", repr=False)
    """Empty where there is none, or it is not known."""
    kind: str | None = None
    visible: bool = True


@dataclass(frozen=True)
class Notes:
    document_quad: Array | None = None
    fields: dict[str, Region] = field(default_factory=dict)
    tampered: tuple[str, ...] = ()
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Of a generated image: the values that were applied, by scope."""
    size: tuple[int, int] = (0, 0)
    changes: tuple[Array, ...] = ()
    """Of a generated image: where a forger worked."""
    covers: tuple[Array, ...] = ()
    """Of a generated image: the legends, and a finger. They hide a forger's work."""


@dataclass(frozen=True, slots=True)
class Item:
    path: Path
    file_name: str
    """What scores.csv calls it: a batch row's own `file_name`, or else the POSIX path from the root."""
    label: Label | None
    attack: str
    """`none`, a kind, or `unknown`."""
    split: str | None = None
    columns: Columns = field(default_factory=dict, repr=False)
    read_notes: Callable[[], Notes] = field(default=Notes, repr=False, compare=False)

    def notes(self) -> Notes:
        """The boxes and values, read now; empty where the data has none."""
        return self.read_notes()


@dataclass(frozen=True)
class LeftOut:
    file: str
    reason: str
    """It follows "since"."""


def left_out_lines(left_out: Sequence[LeftOut]) -> list[str]:
    """For a terminal, below the remarks that give the reasons."""
    more = [f"  and {len(left_out) - _SHOWN:,} more (--json lists all)"] * (len(left_out) > _SHOWN)
    return [*(f"  Left out: {one.file}" for one in left_out[:_SHOWN]), *more]


@dataclass(frozen=True)
class Dataset:
    root: Path
    layout: Layout
    items: Sequence[Item] = field(repr=False)
    manifest: dict[str, Any] | None = field(default=None, repr=False)
    remarks: tuple[str, ...] = ()
    """What was passed over in reading, for a command to show. These name no image."""
    left_out: tuple[LeftOut, ...] = field(default=(), repr=False)
    """The files that were not read, or not whole."""

    def without(self, left_out: Sequence[LeftOut]) -> "Dataset":
        """With these files listed as left out, and counted in the remarks."""
        counts = Counter(one.reason for one in left_out)
        remarks = (f"files left out, since {reason}: {count:,}" for reason, count in counts.items())
        return replace(self, remarks=(*self.remarks, *remarks), left_out=(*self.left_out, *left_out))

    def of_split(self, name: str) -> "Dataset":
        """The name may be any spelling of the split's."""
        split, known = read_split(name), {item.split for item in self.items if item.split}
        if split not in known:
            raise InputError(f"{self.root} has no split '{name[:80]}'; {hint(split, known)}")
        return replace(self, items=[item for item in self.items if item.split == split])

    def for_training(self) -> list[Item]:
        """The train split; without one, what no name holds out. Data of one split is taken as it is."""
        splits = {item.split for item in self.items}
        chosen = {split for split in splits if split_named(split or "") == "train"}
        chosen = chosen or {split for split in splits if len(splits) == 1 or not is_held_out(split)}
        if not chosen:
            raise InputError(
                f"{self.root} has no train split, and its splits ({', '.join(sorted(map(str, splits)))}) "
                "are for judging; name the images to learn from `train`, or give that split's own folder"
            )
        return [item for item in self.items if item.split in chosen]

    def labelled(self) -> "Dataset":
        """This data set, if every image has a label."""
        missing = [item.file_name for item in self.items if item.label is None]
        if not missing:
            return self
        problems = [Problem(remark) for remark in self.remarks]
        if len(missing) == len(self.items):
            raise InputError(
                f"{self.root} has no labels; add a CSV with the columns file_name and label "
                "(bona_fide or attack), or sort the images into folders named real and fake",
                problems,
            )
        fix = "fill in the table" if self.layout == "csv" else "move each into a class's folder, or remove it"
        raise InputError(
            f"{len(missing):,} of the {len(self.items):,} images in {self.root} have no label; {fix}",
            [*problems, *(Problem("has no label", column=name) for name in missing)],
        )
