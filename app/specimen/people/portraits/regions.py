"""The world region of a country: the UN geoscheme's subregions, joined into nine."""

import re
from functools import cache

import pycountry
from anyascii import anyascii

REGIONS = {
    "sub-saharan-africa": """AO BF BI BJ BW CD CF CG CI CM CV DJ ER ET GA GH GM GN GQ GW IO KE KM LR LS MG ML
        MR MU MW MZ NA NE NG RE RW SC SH SL SN SO SS ST SZ TD TF TG TZ UG YT ZA ZM ZW""",
    "north-africa-west-asia": "AE AM AZ BH CY DZ EG EH GE IL IQ JO KW LB LY MA OM PS QA SA SD SY TN TR YE",
    "central-south-asia": "AF BD BT IN IR KG KZ LK MV NP PK TJ TM UZ",
    "east-asia": "CN HK JP KP KR MN MO TW",
    "southeast-asia": "BN ID KH LA MM MY PH SG TH TL VN",
    "europe": """AD AL AT AX BA BE BG BY CH CZ DE DK EE ES FI FO FR GB GG GI GR HR HU IE IM IS IT JE LI LT LU
        LV MC MD ME MK MT NL NO PL PT RO RS RU SE SI SJ SK SM UA VA XK""",
    "northern-america": "BM CA GL PM US",
    "latin-america-caribbean": """AG AI AR AW BB BL BO BQ BR BS BV BZ CL CO CR CU CW DM DO EC FK GD GF GP GS
        GT GY HN HT JM KN KY LC MF MQ MS MX NI PA PE PR PY SR SV SX TC TT UY VC VE VG VI""",
    # The geoscheme gives Antarctica no region.
    "oceania": "AQ AS AU CC CK CX FJ FM GU HM KI MH MP NC NF NR NU NZ PF PG PN PW SB TK TO TV UM VU WF WS",
}
_KINDS_OF_NAME = ("name", "official_name", "common_name")
_OTHER_NAMES = {
    "CD": "Democratic Republic of the Congo",
    "CV": "Cape Verde",
    "KR": "Republic of Korea",
    "LY": "Libyan Arab Jamahiriya",
    "PN": "Pitcairn Islands",
    "RU": "Russia",
    "SJ": "Svalbard & Jan Mayen Islands",
    "SZ": "Swaziland",
    "TR": "Turkey",
    "XK": "Kosovo",
}


def region_of(country: str) -> str | None:
    return _regions_by_name().get(_key(country))


@cache
def _regions_by_name() -> dict[str, str]:
    regions = {code: region for region, codes in REGIONS.items() for code in codes.split()}
    names = [(name, code) for code, name in _OTHER_NAMES.items()]
    for country in pycountry.countries:
        names.append((country.name.partition(",")[0], country.alpha_2))  # "Palestine, State of"
        names += [(getattr(country, kind, country.name), country.alpha_2) for kind in _KINDS_OF_NAME]
    return {_key(name): regions[code] for name, code in names if code in regions}


def _key(name: str) -> str:
    return re.sub(r"\(.*?\)|^the |[^a-z]", "", anyascii(name).lower())
