"""Invents a coherent person around the attributes that were given."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from specimen.core.distributions import weighted
from specimen.core.errors import InputError
from specimen.core.randomness import derive, unit
from specimen.people import names
from specimen.people.dates import add_years, age_on
from specimen.people.portraits import Portrait, Portraits, Wish
from specimen.template.spec import HolderSpec

_EYES = weighted({"brown": 62, "blue": 15, "hazel": 10, "green": 7, "grey": 6})
# Rough medians by age: height as a share of the adult's, and body mass index.
_AGES = (0, 1, 2, 4, 8, 12, 15, 18, 30, 55, 90)
_GROWTH = (0.36, 0.46, 0.53, 0.61, 0.76, 0.89, 0.97, 1, 1, 0.995, 0.965)
_BODY_MASS = (16, 17, 16.3, 15.5, 16, 18, 20, 22, 24.5, 26.5, 25)
_ADULT_HEIGHT = {"F": NormalDist(164, 6.3), "M": NormalDist(177, 7), "X": NormalDist(170, 8)}
_BUILD = NormalDist(0, 0.12)


class AttributeConflict(ValueError):
    def __init__(self, attribute: str, message: str) -> None:
        super().__init__(message)
        self.attribute = attribute


@dataclass(frozen=True)
class Population:
    """Who can be invented."""

    holder: HolderSpec
    portraits: Portraits
    split: str
    today: date


@dataclass(frozen=True)
class Person:
    attributes: dict[str, Any]
    portrait: Portrait


class Life(NamedTuple):
    """All of a person in which the given attributes can conflict."""

    locale: str
    sex: str
    age: int
    birth: date
    issue: date
    expiry: date
    portrait: Portrait


def life_of(given: Mapping[str, Any], among: Population, seed: int) -> Life:
    """Raises AttributeConflict."""
    known = dict(given)
    locales = among.holder.locales
    locale = known.get("locale") or locales[int(unit(seed, "locale") * len(locales))]
    if "locale" not in known and (name := known.get("surname") or known.get("given_names")):
        locale = names.locale_for(name, locale)
    if "sex" not in known and "portrait" not in known:
        sex = names.sex_of(known.get("given_names", ""), known.get("surname", ""), locale)
        known |= {"sex": sex} if sex else {}
    ages = _ages(known, among)
    portrait = _portrait(known, ages, among, seed)
    sex = known.get("sex", portrait.sex)
    age = min(max(portrait.age, ages[0]), ages[1])
    birth = known.get("birth_date") or _birth_date(age, known, among.today, seed)
    issue, expiry = _validity(known, birth, among, seed)
    return Life(locale, sex, age, birth, issue, expiry, portrait)


def invent(given: Mapping[str, Any], among: Population, seed: int, retries: Mapping[str, int]) -> Person:
    """`given` holds attributes in their read form; `age` may be a band (lowest, highest).

    `retries` counts, by attribute, the generated names and places that did not fit.
    Raises AttributeConflict.
    """
    known = dict(given)
    locale, sex, age, birth, issue, expiry, portrait = life_of(given, among, seed)
    height = known.get("height") or _height(sex, age, known.get("weight"), seed)
    mass = np.interp(age, _AGES, _BODY_MASS) * np.exp(_BUILD.inv_cdf(_central(seed, "weight")))
    attributes: dict[str, Any] = known | {
        "locale": locale,
        "sex": sex,
        "age": age,
        "birth_date": birth,
        "issue_date": issue,
        "expiry_date": expiry,
        "height": height,
        "weight": known.get("weight") or round(mass * (height / 100) ** 2),
        "eye_colour": known.get("eye_colour") or portrait.eye_colour or _EYES.draw(unit(seed, "eyes")),
        "group": portrait.group,
        "portrait": portrait.id,
    }
    suffix = {"F": "_female", "M": "_male"}.get(sex, "")
    for attribute, method in (
        ("surname", f"last_name{suffix}"),
        ("given_names", f"first_name{suffix}"),
        ("birth_place", "city"),
    ):
        if attribute not in known:
            own = derive(seed, attribute, retries.get(attribute, 0))
            listed = among.holder.places if attribute == "birth_place" else ()
            attributes[attribute] = listed[own % len(listed)] if listed else names.fake(locale, method, own)
    if "given_names" not in known and "given_names" not in retries and unit(seed, "second name") < 0.25:
        second = names.fake(locale, f"first_name{suffix}", derive(seed, "second name"))
        attributes["given_names"] += f" {second}" if second != attributes["given_names"] else ""
    return Person(attributes, portrait)


def _ages(known: Mapping[str, Any], among: Population) -> tuple[int, int]:
    """The lowest and highest age that agree with what is known."""
    asked = known.get("age")
    band = asked if isinstance(asked, tuple) or asked is None else (asked, asked)
    if birth := known.get("birth_date"):
        age = age_on(among.today, birth)
        if not 0 <= age <= 120:
            raise AttributeConflict(
                "birth_date", f"gives an age of {age} on the reference date {among.today}"
            )
        slack = not isinstance(asked, tuple)  # an age that was right when the file was written
        if band and not band[0] - slack <= age <= band[1] + slack:
            raise AttributeConflict("age", f"the birth date gives {age} on the reference date {among.today}")
        return age, age
    if band:
        return band
    low, high = among.holder.ages
    if "portrait" in known:
        return 0, 120
    if earliest := _earliest_date(known, among):
        low = min(120, low + max(0, age_on(among.today, earliest)))
    if known.get("height", 200) < 135:
        age = round(float(np.interp(known["height"] / 170, _GROWTH[:8], _AGES[:8])))
        return age, age
    return low, max(low, high)


def _earliest_date(known: Mapping[str, Any], among: Population) -> date | None:
    expiry = known.get("expiry_date")
    return known.get("issue_date") or (expiry and add_years(expiry, -among.holder.validity_years))


def _portrait(known: Mapping[str, Any], ages: tuple[int, int], among: Population, seed: int) -> Portrait:
    sex, group, eyes = known.get("sex"), known.get("group"), known.get("eye_colour")
    # A collection seldom has a face of one exact age, and nobody can tell an age that closely.
    slack = min(10, max(2, ages[0] // 4)) if ages[0] == ages[1] else 0
    try:
        if "portrait" not in known:
            *closer, widest = sorted({0 if not among.portraits.realistic else slack // 2, slack})
            for by in closer:
                try:
                    return _choose(among, Wish(sex, (max(0, ages[0] - by), ages[1] + by), group, eyes), seed)
                except InputError:
                    continue
            return _choose(among, Wish(sex, (max(0, ages[0] - widest), ages[1] + widest), group, eyes), seed)
        portrait = among.portraits.get(known["portrait"])
    except InputError as error:
        unknown_group = group and group.lower() not in map(str.lower, among.portraits.groups)
        raise AttributeConflict("group" if unknown_group else "portrait", error.message) from error
    for attribute, agrees in (
        ("sex", sex in (None, "X", portrait.sex) or portrait.sex == "X"),
        ("group", group is None or group.lower() == portrait.group.lower()),
        ("eye_colour", eyes is None or portrait.eye_colour in (None, eyes)),
        ("age", ages[0] - slack <= portrait.age <= ages[1] + slack),
    ):
        if not agrees:
            shown = getattr(portrait, attribute)
            raise AttributeConflict("portrait", f"its {attribute} is {shown}, which is not this person's")
    return portrait


def _choose(among: Population, wish: Wish, seed: int) -> Portrait:
    return among.portraits.choose(wish, derive(seed, "portrait"), among.split)


def _between(first: date, last: date, u: float) -> date:
    return first + timedelta(int(u * ((last - first).days + 1)))


def _birth_date(age: int, known: Mapping[str, Any], today: date, seed: int) -> date:
    first, last = add_years(today, -age - 1) + timedelta(1), add_years(today, -age)
    for name in ("issue_date", "expiry_date"):
        if name in known:
            last = min(last, known[name] - timedelta(name == "expiry_date"))
            if last < first:
                raise AttributeConflict(name, f"is before the birth of someone aged {age}")
    return _between(first, last, unit(seed, "birth_date"))


def _validity(known: Mapping[str, Any], birth: date, among: Population, seed: int) -> tuple[date, date]:
    years, today = among.holder.validity_years, among.today
    issue, expiry = known.get("issue_date"), known.get("expiry_date")
    if issue is None:
        of_age = add_years(birth, among.holder.ages[0])
        earliest = of_age if of_age <= min(today, expiry or today) - timedelta(bool(expiry)) else birth
        if expiry:
            issue = max(earliest, min(add_years(expiry, -years) + timedelta(1), today))
        else:
            still_valid = add_years(today, -years) + timedelta(2)
            issue = _between(max(earliest, still_valid), today, unit(seed, "issue_date"))
    expiry = expiry or add_years(issue, years) - timedelta(1)
    if issue < birth:
        raise AttributeConflict("issue_date", f"{issue} is before the birth date {birth}")
    if expiry <= issue:
        before = f"the issue date {issue}" if "issue_date" in known else f"the birth date {birth}"
        raise AttributeConflict("expiry_date", f"{expiry} is not after {before}")
    return issue, expiry


def _central(seed: int, name: str) -> float:
    """A quantile without the far tails."""
    return 0.005 + 0.99 * unit(seed, name)


def _height(sex: str, age: int, weight: int | None, seed: int) -> int:
    adult = _ADULT_HEIGHT[sex if age >= 13 else "X"].inv_cdf(_central(seed, "height"))
    height = adult * float(np.interp(age, _AGES, _GROWTH))
    if weight:  # keep the body mass index between 14 and 45, as far as heights go
        agreeing = min(max(height, 100 * (weight / 45) ** 0.5), 100 * (weight / 14) ** 0.5)
        height = min(max(agreeing, 0.85 * height), 1.15 * height)
    return round(height)
