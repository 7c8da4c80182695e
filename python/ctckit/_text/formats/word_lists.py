"""Words that a line of subtitles should not end on."""

# ruff: noqa: RUF001 (The Cyrillic letters are meant.)

from collections.abc import Iterable
from typing import NamedTuple


class Language(NamedTuple):
    """Its small words, in lower case."""

    determiners: frozenset[str]
    links: frozenset[str]
    """Prepositions and conjunctions. They start a phrase, so a break before one reads well."""
    auxiliaries: frozenset[str]
    """Subject pronouns and auxiliary verbs."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _language(*lists: str) -> Language:
    return Language(*map(_words, lists))


_LANGUAGES = (
    _language(  # English
        "a an the my your his its our their each every no some any such very",
        "about above across after against along although amid among and around as at because "
        "before behind below beneath beside between beyond but by despite during except for from "
        "if in inside into like near nor of on onto or over since so than that though through "
        "throughout till to toward towards under unless until upon when where whereas whether "
        "which while who whom whose with within without yet",
        "i you he she it we they am is are was were be been being has have had do does did will "
        "would shall should can could may might must not this these those her more most",
    ),
    _language(  # French
        "le la les un une des du mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs "
        "ce cet cette ces",
        "à au aux après avant avec car chez comme contre dans de depuis donc dont en entre et "
        "lorsque mais ni ou où par parce pour quand que qui sans si sous sur vers",
        "je tu il elle on nous vous ils elles ne se me te est sont a ont était avait",
    ),
    _language(  # German
        "der die das den dem des ein eine einen einem einer eines kein keine mein meine sein "
        "seine ihre",
        "aber als am an auf aus bei beim bis dass denn durch für gegen im in mit nach ob oder "
        "ohne seit sondern über um und unter vom von vor weil wenn wie zu zum zur zwischen",
        "ich du er sie es wir",
    ),
    _language(  # Spanish
        "el la los las un una unos unas mi mis tu tus su sus",
        "a al aunque como con contra cuando de del desde donde en entre hacia hasta ni o para "
        "pero por porque que si sin sobre y",
        "no se me te le lo es son ha han",
    ),
    _language(  # Italian
        "il lo la i gli le un uno una",
        "a ai al alla che come con da dal dalla degli dei del della delle di e ed fra in ma nel "
        "nella o per perché quando se senza su sul sulla tra",
        "non si mi ti ci è sono ha hanno",
    ),
    _language(  # Portuguese
        "o a os as um uma meu minha seu sua",
        "à ao até com como da das de do dos e em entre mas na nas nem no nos ou para pela pelo "
        "por porque quando que se sem sobre",
        "eu ele ela não é são foi",
    ),
    _language(  # Dutch
        "de het een mijn onze hun",
        "aan als bij dat door en in maar met naar of om omdat onder op over te tot uit van voor "
        "want zonder",
        "ik jij hij zij wij we ze",
    ),
    _language(  # Russian
        "",
        "а без в во для до если за и из или к как когда на над но о об от перед по под при про "
        "с со у через что чтобы",
        "я ты он она мы вы они не",
    ),
)

TITLES = _words(
    "mr mrs ms mx messrs dr prof rev fr st mt hon gov sen capt col lt sgt mme mlle mm sr sra srta "
    "hr dott"
)
"""Abbreviations before a name."""

LEADERS = _words("e.g i.e cf viz vs z.b bzw")
"""Others that lead to the next word."""

COUNTERS = _words(
    "no nos nr p pp vol ch fig sec art ca approx jan feb mar apr jun jul aug sep sept oct nov dec"
)
"""Abbreviations if a number follows."""

TRAILERS = _words("etc jr esq inc ltd co corp bros ave dept gen usw")
"""Abbreviations that may also end a sentence."""


def language_of(words: Iterable[str]) -> Language:
    """One language's article is another's noun, so only the list that fits best is used."""
    said = list(words)
    return max(_LANGUAGES, key=lambda it: sum(map(frozenset().union(*it).__contains__, said)))
