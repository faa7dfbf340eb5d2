"""What each field is called: in English and Utopia's Esperanto, and in the other issuers' languages."""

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
    "permit_type": ("Kind of permit", "Speco de permeso"),
    "remarks": ("Remarks", "Rimarkoj"),
}
_LANGUAGES = ("German", "Greek", "Russian", "Arabic")
_TRANSLATIONS = {
    "surname": ("Zuname", "Επώνυμο", "Фамилия", "اسم العائلة"),
    "given_names": ("Vornamen", "Όνομα", "Имя", "الاسم"),
    "sex": ("Geschlecht", "Φύλο", "Пол", "الجنس"),
    "birth_date": ("Geboren am", "Ημ. γέννησης", "Дата рождения", "تاريخ الميلاد"),
    "birth_place": ("Geburtsort", "Τόπος γέννησης", "Место рождения", "مكان الميلاد"),
    "document_number": ("Nummer", "Αριθμός", "Номер", "الرقم"),
    "personal_number": ("Kennzahl", "Αρ. μητρώου", "Личный номер", "الرقم الشخصي"),
    "issue_date": ("Ausgestellt", "Ημ. έκδοσης", "Дата выдачи", "تاريخ الإصدار"),
    "expiry_date": ("Gültig bis", "Ισχύει έως", "Действителен до", "تاريخ الانتهاء"),
    "authority": ("Behörde", "Αρχή έκδοσης", "Кем выдан", "جهة الإصدار"),
    "town": ("Wohnort", "Κατοικία", "Город", "المدينة"),
    "height": ("Größe", "Ύψος", "Рост", "الطول"),
    "eye_colour": ("Augen", "Μάτια", "Цвет глаз", "لون العينين"),
    "signature": ("Unterschrift", "Υπογραφή", "Подпись", "التوقيع"),
}


def labels(fields: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The labels of those fields that have one."""
    return {name: _LABELS[name] for name in fields if name in _LABELS}


def english(fields: Iterable[str]) -> dict[str, tuple[str, str]]:
    """In capitals, with no translation."""
    return {name: (label.upper(), "") for name, (label, _) in labels(fields).items()}


def translated(fields: Iterable[str], language: str) -> dict[str, tuple[str, str]]:
    """In that language, and then in English."""
    column = _LANGUAGES.index(language)
    return {name: (_TRANSLATIONS[name][column], label) for name, (label, _) in labels(fields).items()}
