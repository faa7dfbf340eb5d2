"""What Utopia calls each field, in English and Esperanto."""

from collections.abc import Iterable

_LABELS = {
    "surname": ("Surname", "Familia nomo"),
    "given_names": ("Given names", "Personaj nomoj"),
    "sex": ("Sex", "Sekso"),
    "birth_date": ("Date of birth", "Naskiĝdato"),
    "birth_place": ("Place of birth", "Naskiĝloko"),
    "nationality": ("Nationality", "Ŝtataneco"),
    "document_number": ("Number", "Numero"),
    "personal_number": ("Personal no.", "Persona n-ro"),
    "issue_date": ("Date of issue", "Eldondato"),
    "expiry_date": ("Valid until", "Valida ĝis"),
    "authority": ("Authority", "Aŭtoritato"),
    "address": ("Address", "Adreso"),
    "town": ("Town", "Urbo"),
    "height": ("Height, cm", "Alteco"),
    "eye_colour": ("Eyes", "Okuloj"),
    "categories": ("May drive", "Rajtas stiri"),
    "conditions": ("Conditions", "Kondiĉoj"),
    "signature": ("Signature", "Subskribo"),
}


def labels(fields: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The labels of those fields that have one."""
    return {name: _LABELS[name] for name in fields if name in _LABELS}
