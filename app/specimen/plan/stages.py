"""The parameters of every stage after drawing, by scope."""

from collections.abc import Collection, Iterable

from specimen.attacks.forgery import AttackParameters, TamperParameters
from specimen.attacks.printer import PrintParameters
from specimen.attacks.registry import Attack, Presentation, Tampering
from specimen.attacks.screen import ScreenParameters
from specimen.attacks.textures import TextureParameters
from specimen.capture.flat import FlatParameters
from specimen.capture.image_file import FileParameters, ResaveParameters
from specimen.capture.phone import MobileParameters
from specimen.capture.scan import ScanParameters
from specimen.capture.wear import WearParameters
from specimen.core.distributions import uniform
from specimen.core.scopes import Scope

STAGES = {
    scope.name: scope
    for scope in (
        Scope.of("attack", AttackParameters),
        Scope.of("tamper", TamperParameters),
        Scope.of("wear", WearParameters),
        Scope.of("resave", ResaveParameters),
        Scope.of("print", PrintParameters),
        Scope.of("screen", ScreenParameters),
        Scope.of("texture", TextureParameters),
        Scope.of("flat", FlatParameters),
        Scope.of("scan", ScanParameters),
        Scope.of("mobile", MobileParameters),
        Scope.of("file.template", FileParameters, {"quality": uniform(78, 90)}),
        Scope.of("file.scan", FileParameters),
        Scope.of("file.mobile", FileParameters, {"quality": uniform(82, 92)}),
    )
}


def view_scope(view: str) -> str:
    return "flat" if view == "template" else view


def stages_for(views: Collection[str], attacks: Iterable[Attack]) -> list[Scope]:
    """Those that take part in a document with these views and attacks."""
    names = {"wear", "resave", *map(view_scope, views), *(f"file.{view}" for view in views)}
    for attack in attacks:
        names.add("attack")
        if isinstance(attack, Presentation | Tampering):
            names.add(attack.scope if isinstance(attack, Presentation) else "tamper")
    return [scope for name, scope in STAGES.items() if name in names]
