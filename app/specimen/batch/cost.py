"""What an image will cost, from its record alone."""

from specimen.capture.views import VIEWS
from specimen.plan.record import Record
from specimen.plan.records import Plan

_CARD, _PHOTO, _DPI = 1012 * 638, 1080 * 1920, 300
_CARDS_IN_A_PHOTO = 3


def oversize(plan: Plan, record: Record, view: str) -> float:
    """How many times the pixels of an image at the default settings it has. Time and memory follow that."""
    width, height = plan.assets.templates[record.template].size
    artwork, settings = width * height / _CARD / _CARDS_IN_A_PHOTO, record.settings[VIEWS[view].scope.name]
    if view == "scan":
        return max(artwork, (settings.dpi / _DPI) ** 2)
    return max(artwork, settings.width * settings.height / _PHOTO) if view == "mobile" else artwork


def cost_of(plan: Plan, record: Record) -> float:
    """The time that all the record's images take, in template views of a card."""
    request = plan.request
    each = (VIEWS[view].cost * max(1, oversize(plan, record, view)) for view in request.views)
    return sum(each) * len(request.sides)
