"""Lays a profile under a request's own parameters."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from specimen.attacks.registry import MIX
from specimen.core.errors import InputError, Problem
from specimen.core.scopes import Choices, Scope, check_choice
from specimen.plan.assets import Assets
from specimen.plan.columns import Columns
from specimen.plan.profile import Label, Profile
from specimen.plan.request import Request
from specimen.plan.stages import STAGES
from specimen.template.template import Template

_STAGE_GROUPS = {scope.group for scope in STAGES.values()}


def tuned_choices(
    request: Request,
    assets: Assets,
    scope: Scope,
    template: Template | None,
    chain: Sequence[str],
    asked: Collection[str],
) -> Choices:
    """What the profile sets in a scope: of a template's field, or of a stage. The user has set `asked`."""
    if assets.profile is None:
        return {}
    profile = assets.profile.profile
    if template and template.name != _name(profile.template):
        return {}
    label: Label = "attack" if chain else "bona_fide"
    choices = profile.parameters | (profile.artifacts.get(label, {}) if request.match_artifacts else {})
    for kind in reversed(chain):  # a chain has one forger: that of its first kind
        choices |= profile.forgers.get(kind, {})
    if scope.group == "file" and any(key in asked for key in scope.keys("quality")):
        hiding = (*scope.keys("tables"), *scope.keys("format"))  # either would leave the quality unused
        return {key: choice for key, choice in choices.items() if key not in hiding}
    return choices


def with_mix(request: Request, profile: Profile | None, count: int) -> Request:
    """The request, with the profile's own attack kinds in place of the name `profile`.

    A kind too rare to get one of the `count` documents leaves its share to the others.
    """
    attacks = {name: share for name, share in request.attacks.items() if name.strip().lower() != MIX}
    if len(attacks) == len(request.attacks):
        return request
    if profile is None or not profile.attacks:
        fault = "this profile remembers no attacks" if profile else "no profile is named"
        raise InputError(
            f"the attack `{MIX}` stands for a profile's mix of attack kinds, but {fault}; "
            "name the kinds, or a profile that was tuned on forged samples"
        )
    share, weights = sum(request.attacks.values()) - sum(attacks.values()), profile.attacks
    for chain, part in shared_out(share, weights, count).items():
        attacks[chain] = attacks.get(chain, 0) + part
    return request.model_copy(update={"attacks": attacks})


def shared_out(share: float, weights: Mapping[str, float], count: int) -> dict[str, float]:
    """A share of `count` documents, divided among the attack kinds that would get at least one."""
    least = min(max(weights.values()), sum(weights.values()) / max(share * count, 1))
    kept = {kind: weight for kind, weight in weights.items() if weight >= least}
    return {kind: share * weight / sum(kept.values()) for kind, weight in kept.items()}


def profile_problems(request: Request, assets: Assets, columns: Columns) -> Iterator[Problem]:
    if assets.profile is None:
        if request.match_artifacts:
            yield Problem("would have no effect without a profile", column="match_artifacts")
        return
    profile = assets.profile.profile
    of_fields = any(key.partition(".")[0] not in _STAGE_GROUPS for key in profile.parameters)
    if of_fields and _name(profile.template) not in {t.name for t in assets.distinct_templates}:
        yield Problem(
            f"was tuned on {_name(profile.template)}, which the batch does not use", column="profile"
        )
        return
    for choices in (profile.parameters, *profile.artifacts.values(), *profile.forgers.values()):
        for key, choice in choices.items():
            try:
                check_choice(key, choice, columns.parameters)
                if key.endswith(".font") and isinstance(choice, str):
                    columns.read(key, choice)
            except ValueError as error:
                yield Problem(f"{key} {error}", column="profile")


def _name(reference: str | None) -> str:
    return (reference or "").partition("@")[0]
