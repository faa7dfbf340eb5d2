"""The parameters of every stage after drawing, by scope."""

from collections.abc import Collection, Iterable

from specimen.attacks.forgery import AttackParameters, TamperParameters
from specimen.attacks.registry import BUILT_IN, TEXTURE, Attack, Presentation, Tampering
from specimen.capture.image_file import ResaveParameters
from specimen.capture.views import VIEWS
from specimen.capture.wear import WearParameters
from specimen.core.scopes import Scope

STAGES = {
    scope.name: scope
    for scope in (
        Scope.of("attack", AttackParameters),
        Scope.of("tamper", TamperParameters),
        Scope.of("wear", WearParameters),
        Scope.of("resave", ResaveParameters),
        *(attack.scope for attack in BUILT_IN.values() if isinstance(attack, Presentation)),
        TEXTURE,
        *(view.scope for view in VIEWS.values()),
        *(view.file for view in VIEWS.values()),
    )
}


def stages_for(views: Collection[str], attacks: Iterable[Attack]) -> list[Scope]:
    """Those that take part in a document with these views and attacks."""
    names = {
        "wear",
        "resave",
        *(scope.name for view in views for scope in (VIEWS[view].scope, VIEWS[view].file)),
    }
    for attack in attacks:
        names.add("attack")
        if isinstance(attack, Presentation | Tampering):
            names.add(attack.scope.name if isinstance(attack, Presentation) else "tamper")
    return [scope for name, scope in STAGES.items() if name in names]
