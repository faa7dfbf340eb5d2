"""What a column of a metadata file, or a key of a distribution, means; and how its values are read."""

import difflib
from collections.abc import Callable
from datetime import date
from typing import Any

from specimen.attacks.registry import NONE, read_chain
from specimen.core.errors import InputError, hint
from specimen.core.scopes import check_choice, targets
from specimen.core.splits import read_split
from specimen.people.attributes import ALIASES, READERS, read_text
from specimen.people.dates import DateOrder, add_years, read_date
from specimen.people.names import read_locale
from specimen.people.values import date_attributes
from specimen.plan.assets import Assets
from specimen.plan.request import SPLITS
from specimen.plan.stages import STAGES
from specimen.template.catalogue import template_names
from specimen.template.spec import PERSON_ATTRIBUTES

CONTROLS = ("template", "attack", "scene", "split", "subject")
HEADERS = (*PERSON_ATTRIBUTES, "document_number", *CONTROLS, *ALIASES, "name", "full_name")
"""Column names by which a file's header row is recognised."""

_WRITTEN = (
    *("file_name", "annotation", "label", "view", "side", "pair"),
    *("device", "strength", "giveaway", "image", "mask"),
)
_NOTHING = frozenset({"n/a", "na", "nan", "nat", "null", "none", "-", "–", "?", "unknown"})
_FREE_TEXT = frozenset({"surname", "given_names", "birth_place", "attack", "subject", "group"})


class Columns:
    """A column is an attribute of the person, a control, a parameter, or else a slice label.

    Methods raise ValueError.
    """

    def __init__(self, assets: Assets, today: date) -> None:
        self._assets, self._today = assets, today
        templates = assets.distinct_templates
        self.parameters = targets([*STAGES.values(), *(s for t in templates for s in t.scopes.values())])
        self.dates = set().union(*(date_attributes(template.spec) for template in templates))
        self.attributes = {*PERSON_ATTRIBUTES, *(name for t in templates for name in t.spec.values)}
        self._readers: dict[str, Callable[[str], Any]] = {
            **READERS,
            "locale": read_locale,
            "template": self._template,
            "attack": lambda text: "+".join(read_chain(text, assets.attacks)) or NONE,
            "scene": self._scene,
            "split": _split,
        }

    def key(self, column: str) -> str:
        """What a column sets."""
        if column in self.attributes or column in CONTROLS or column in self.parameters:
            return column
        if (alias := ALIASES.get(column)) in self.attributes:
            return alias
        groups = {key.partition(".")[0] for key in self.parameters}
        if "." in column and difflib.get_close_matches(column.partition(".")[0], groups, cutoff=0.8):
            raise ValueError(f"is not a parameter; {hint(column, self.parameters)}")
        if column in ("name", "full_name", "fullname"):
            raise ValueError("could be either name, or both; use the columns surname and given_names")
        keep = f"to keep it as a slice label, call it label_{column}"
        if column in _WRITTEN or column.endswith(("_file_name", "_file_names")):
            raise ValueError(f"is a column that Specimen writes itself; {keep}")
        for name in sorted({*self.attributes, *CONTROLS, *ALIASES}):
            if _misspells(column, name) and (meant := ALIASES.get(name, name)) in (
                *self.attributes,
                *CONTROLS,
            ):
                raise ValueError(f"looks like a misspelling of '{meant}'; correct it or, {keep}")
        return column

    def is_label(self, key: str) -> bool:
        return key not in self.attributes and key not in CONTROLS and key not in self.parameters

    def is_nothing(self, key: str, text: str) -> bool:
        """Whether a cell is one of the ways to write "no value". A name or a label may be any of them."""
        typed = key in self.dates or (key in self._readers and key not in _FREE_TEXT)
        return typed and text.lower() in _NOTHING

    def read(self, key: str, value: Any, order: DateOrder | None = None) -> Any:
        if key in self.parameters:
            choice = check_choice(key, value, self.parameters)
            return self._assets.fonts.family(str(choice)).name if key.endswith(".font") else choice
        text = str(value).lower() if isinstance(value, bool) else str(value).strip()
        if key in self.dates:
            past = key in ("birth_date", "issue_date")
            return read_date(text, order, self._today if past else add_years(self._today, 50))
        return self._readers.get(key, read_text)(text)

    def _template(self, name: str) -> str:
        if (template := self._assets.templates.get(name.lower())) is None:
            raise ValueError(
                f"'{name[:80]}' is not a template; {hint(name, template_names(self._assets.library))}"
            )
        return template.asset.reference

    def _scene(self, name: str) -> str:
        try:
            return self._assets.scenes.get(name).id
        except InputError as error:
            raise ValueError(error.message) from error


def _split(text: str) -> str:
    name = read_split(text)
    if name not in SPLITS:
        raise ValueError(f"'{text[:80]}' is not a split; {hint(name, SPLITS)}")
    return name


def _misspells(column: str, name: str) -> bool:
    if column.startswith("label_") or (len(name) < 6 and column[0] != name[0]):
        return False
    other_unit = column.rpartition("_") in [(name, "_", unit) for unit in ("in", "inches", "ft", "lb", "lbs")]
    if other_unit or sorted(column) == sorted(name):
        return True
    likeness = difflib.SequenceMatcher(None, column, name)
    return likeness.quick_ratio() > 0.82 and likeness.ratio() > 0.82
