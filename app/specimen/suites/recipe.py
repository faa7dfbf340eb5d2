"""A suite with the user's choices laid over it, and the plans that make its images."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.batch.matched_sets import try_sets
from specimen.capture.views import VIEWS, ViewName
from specimen.core.errors import InputError, TooLargeError
from specimen.core.library import Kind, Library
from specimen.core.options import Listed, Strict
from specimen.core.randomness import derive
from specimen.people.portraits import open_portraits
from specimen.plan.idle import IDLE
from specimen.plan.profile import open_profile
from specimen.plan.records import Plan
from specimen.plan.request import Request, read_request
from specimen.plan.resolve import make_plan
from specimen.suites.suite import Suite

MAX_IMAGES = 200_000
_KINDS: tuple[Kind, ...] = ("templates", "portraits", "scenes", "profiles", "textures", "generators", "fonts")
_TRIED = 24
_GREY = 0.3
"""Below this saturation a printed face shows little of its colour."""


class Choices(Strict):
    """What a user may change in any suite."""

    templates: Annotated[list[str] | None, Listed] = Field(
        None, min_length=1, max_length=100, description="A template to use in place of the suite's"
    )
    view: ViewName | None = Field(None, description="In place of the suite's, with the attacks it can show")
    profile: str | None = Field(None, description="Tuned parameters; its template replaces the suite's")
    portraits: str | None = Field(None, description="A collection of faces, in place of the illustrated ones")
    scenes: str | None = Field(None, description="A collection of photos, in place of the generated ones")
    seed: int | None = Field(
        None, ge=0, lt=2**63, description="A secret seed, for images that no vendor can have seen"
    )


@dataclass(frozen=True)
class Plans:
    parts: dict[str, Plan]
    remarks: list[str]

    @cached_property
    def images(self) -> int:
        return sum(map(_images_of, self.parts.values()))

    @property
    def illustrated(self) -> bool:
        return not all(plan.assets.portraits.realistic for plan in self.parts.values())


@dataclass(frozen=True)
class Recipe:
    suite: Suite
    bundled: bool
    choices: Choices
    library: Library

    @property
    def asked(self) -> str:
        """A digest of what the user chose, as they wrote it. No upgrade changes it."""
        own = None if self.bundled else [self.suite.common, self.suite.parts]
        return _digest([own, self.choices.model_dump(exclude_none=True)])

    @cached_property
    def name(self) -> str:
        """What the images are kept under. A new suite or asset changes it; an upgrade does not."""
        written = [self.suite.model_dump(exclude_defaults=True), self.choices.model_dump(exclude_none=True)]
        words = {word for text in _texts(written) for word in text.lower().split("+")}
        added = [{n: v for n, v in self.library.versions(kind).items() if n in words} for kind in _KINDS]
        return f"{self.suite.name}-{_digest([written, added])}"

    def plans(self, tries: int = _TRIED) -> Plans:
        """With no `tries`, nothing is drawn, so the plans are quick to count."""
        requests = {name: self._request(name) for name in self.suite.parts}
        if self.choices.scenes and not any(request.has_scenes for request in requests.values()):
            raise InputError("scenes would have no effect without the mobile view")
        if sum(r.count or 0 for r in requests.values()) > MAX_IMAGES:
            raise TooLargeError(f"a suite has at most {MAX_IMAGES:,} images")
        parts, remarks = {}, []
        for name, request in requests.items():
            if plan := self._plan(name, request, tries):
                parts[name] = plan
            else:
                remarks.append(
                    f"The sweep of {name} is left out: with these choices it would change nothing."
                )
        if not parts:
            raise InputError(f"nothing is left of the suite {self.suite.name} with these choices")
        plans = Plans(parts, [*remarks, *(_grey_faces(parts) if self.suite.fairness else ())])
        if plans.images > MAX_IMAGES:
            raise TooLargeError(f"a suite has at most {MAX_IMAGES:,} images")
        return plans

    def _plan(self, name: str, request: Request, tries: int) -> Plan | None:
        """None for a bundled sweep that the user's view or scenes leave without effect."""
        if self.bundled and any(map(self._of_another_view, request.matched)):
            return None
        try:
            plan = make_plan(request, self.library, tries=tries)
            if tries and not self.bundled:
                try_sets(plan)
        except InputError as error:
            idle = {p.column for p in error.problems if self.bundled and p.message.startswith(IDLE)}
            if idle & request.matched.keys():
                return None
            if idle & request.parameters.keys():  # the user's scenes decide what the suite had pinned
                rest = {key: value for key, value in request.parameters.items() if key not in idle}
                return self._plan(name, request.model_copy(update={"parameters": rest}), tries)
            where = f"the part {name} of " * (len(self.suite.parts) > 1) + f"the suite {self.suite.name}"
            raise type(error)(f"{where}: {error.message}", error.problems) from error
        # Where parts are joined, a level that was held back is left out of its curve instead.
        plan.refuses_collapse = len(self.suite.parts) == 1
        return plan

    def _request(self, name: str) -> Request:
        chosen, common, own = self.choices, self.suite.common, self.suite.parts[name]
        content = common | own
        if isinstance(common.get("parameters"), dict) and isinstance(own.get("parameters"), dict):
            content["parameters"] = common["parameters"] | own["parameters"]
        if chosen.profile and open_profile(chosen.profile, self.library).profile.template:
            content.pop("templates", None)
        content |= chosen.model_dump(exclude_none=True, exclude={"view", "scenes"})
        request = read_request(content)
        changes = self._in_view(request, chosen.view) if chosen.view else {}
        if len(self.suite.parts) > 1:  # so that each part shows other people
            changes["seed"] = derive(request.seed, name) >> 1
        if self.suite.fairness and "group" not in (*request.people, *request.balance, *request.matched):
            groups = list(open_portraits(request.portraits, self.library).groups)
            changes["people"] = content.get("people", {}) | {"group": {"choice": groups, "quota": True}}
        if chosen.scenes and read_request(content | changes).has_scenes:
            changes["scenes"] = chosen.scenes
        return read_request(content | changes)

    def _in_view(self, request: Request, view: str) -> dict[str, Any]:
        """A document whose attack the view cannot show becomes a bona fide one."""
        unseen = {kind for kind, a in BUILT_IN.items() if isinstance(a, Presentation) and view not in a.views}
        parameters = request.model_dump(exclude_unset=True).get("parameters", {})
        return {
            "views": [view],
            "attacks": {k: share for k, share in request.attacks.items() if not unseen & {*k.split("+")}},
            "parameters": {key: value for key, value in parameters.items() if not self._of_another_view(key)},
        }

    def _of_another_view(self, parameter: str) -> bool:
        others = (view for name, view in VIEWS.items() if self.choices.view not in (None, name))
        return any(parameter.rpartition(".")[0] in (view.scope.name, view.file.name) for view in others)


def _images_of(plan: Plan) -> int:
    if len(plan.request.sides) == 1:
        return plan.documents * len(plan.request.views)
    return sum(map(plan.images_in, plan.layout))  # some templates have no back


def _grey_faces(parts: Mapping[str, Plan]) -> list[str]:
    grey = {
        template.name
        for plan in parts.values()
        for template in plan.assets.distinct_templates
        for name, field in template.spec.fields.items()
        if field.kind == "portrait"
        and max(plan.possible(template, template.scopes[name], "saturation")) < _GREY
    }
    return [
        f"{name} prints faces in grey, so a gap that rests on colour cannot show." for name in sorted(grey)
    ]


def _texts(content: Any) -> Iterator[str]:
    """Every key and text in it, among which are the names of all the assets that it uses."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in (*content, *(content.values() if isinstance(content, dict) else ())):
            yield from _texts(part)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
