"""The checks of logic that would expose a tampered image, without a look at its pixels.

Only what the image itself shows counts: an MRZ on the back says nothing against a picture of the front.
"""

from collections.abc import Iterator, Sequence
from datetime import date

from specimen.attacks.forgery import Change
from specimen.attacks.text import sort_of
from specimen.people.dates import add_years, printed_date
from specimen.people.mrz import transliterate
from specimen.people.values import text_sources
from specimen.render.document import Document
from specimen.template.spec import DateField, TextField

PIXELS = "pixels"
_IN_MRZ = {"surname", "given_names", "sex", "birth_date", "expiry_date", "document_number", "personal_number"}


def giveaway(document: Document, changes: Sequence[Change], today: date) -> str:
    """The checks that fail, joined by `+`; `pixels` if none does; empty if nothing was tampered with."""
    if not changes:
        return ""
    failed = {
        "mrz": _contradicts_mrz(document, changes),
        "ghost": len({f.value for f in document.fields.values() if f.kind in ("portrait", "ghost")}) > 1,
        "date": any(_impossible_dates(document, {change.field for change in changes}, today)),
        "format": any(_is_misplaced(change, document, today) for change in changes),
    }
    return "+".join(name for name, fails in failed.items() if fails) or PIXELS


def _contradicts_mrz(document: Document, changes: Sequence[Change]) -> bool:
    fields = document.template.fields_on(document.side)
    if not any(field.kind == "mrz" for field in fields.values()):
        return False
    refills = {change.attack for change in changes if fields[change.field].kind == "mrz"}
    for change in reversed(changes):
        if change.attack in refills:  # it wrote a zone to match, over all that was done before
            break
        field = fields[change.field]
        sources = [field.source or change.field] if isinstance(field, DateField) else []
        sources += text_sources(change.field, field) if isinstance(field, TextField) else []
        if _IN_MRZ.intersection(sources) and transliterate(change.before) != transliterate(change.after):
            return True
    return False


def _impossible_dates(document: Document, changed: set[str], today: date) -> Iterator[bool]:
    """Each rule that a changed date takes part in, and whether it is broken."""
    days, forged = {"today": today}, set()
    for name, field in document.template.fields_on(document.side).items():
        if isinstance(field, DateField) and name in document.fields:
            if day := _read(document.fields[name].value, field, name, today):
                days[field.source or name] = day
            forged |= {field.source or name} if name in changed else set()
    if "issue_date" in days:
        days["longest"] = add_years(days["issue_date"], document.template.spec.holder.validity_years)
        forged |= {"longest"} if "issue_date" in forged else set()
    for early, late in (
        *(("birth_date", "today"), ("issue_date", "today"), ("birth_date", "issue_date")),
        *(("birth_date", "expiry_date"), ("issue_date", "expiry_date"), ("expiry_date", "longest")),
    ):
        if {early, late} <= days.keys() and forged & {early, late}:
            yield days[early] > days[late] or (days[early] == days[late] and late == "expiry_date")


def _is_misplaced(change: Change, document: Document, today: date) -> bool:
    """Another field's value, of a sort that does not belong here: a name as a date, or a date as a name."""
    if change.details.get("source", change.field) == change.field:
        return False
    if isinstance(field := document.template.spec.fields[change.field], DateField):
        return _read(change.after, field, change.field, today) is None
    return sort_of(change.before) != sort_of(change.after)


def _read(text: str, field: DateField, name: str, today: date) -> date | None:
    latest = today.year + 50 * ((field.source or name) != "birth_date")
    return printed_date(text, field.format, field.months, latest)
