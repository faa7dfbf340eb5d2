"""A record: the plain data that decides one document completely."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from specimen.attacks.forgery import Donor
from specimen.plan.holders import Holder
from specimen.plan.request import Split
from specimen.plan.splits import Unit
from specimen.scenes import Scene


@dataclass(frozen=True)
class Record:
    number: int
    """Its place in the batch, and its files' name."""
    split: Split
    seed: int
    """Of the stages after drawing. Counterparts and matched documents share it."""
    template: str
    subject: str
    pair: str
    holder: Holder
    attack: tuple[str, ...]
    donors: Mapping[str, Donor]
    scene: Scene | None
    settings: Mapping[str, Any]
    """Each stage's parameters, by scope."""
    labels: Mapping[str, str]
    unit: Unit
    member: int = 0
    """Its place in its matched set."""
