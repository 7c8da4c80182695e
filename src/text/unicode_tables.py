"""Prints unicode_tables.h from the Unicode database that Python carries."""

import sys
import textwrap
import unicodedata
from collections.abc import Callable

ALONE = (
    *("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH", "IDEOGRAPHIC ITERATION MARK"),
    *("IDEOGRAPHIC CLOSING MARK", "IDEOGRAPHIC NUMBER ZERO"),
    *("HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA"),
)


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def stands_alone(character: str) -> bool:
    if 0x20000 <= ord(character) <= 0x3FFFF:  # Planes that are kept for Han.
        return True
    return unicodedata.name(character, "").startswith(ALONE) and not is_punctuation(character)


def table(name: str, value_of: Callable[[str], int]) -> str:
    runs: list[list[int]] = []
    for code in range(sys.maxunicode + 1):
        if value := int(value_of(chr(code))):
            first, last, step, same = runs[-1] if runs else (0, 0, 0, 0)
            if value == same and (code - last == step or (first == last == code - 2)):
                runs[-1][1:3] = code, code - last
            else:
                runs.append([code, code, 1, value])
    entries = " ".join("{{{:#x},{:#x},{},{}}},".format(*run) for run in runs)
    body = textwrap.fill(entries, 100, initial_indent="    ", subsequent_indent="    ")
    return f"static const run {name}[] = {{\n{body}\n}};"


def shift(convert: Callable[[str], str]) -> Callable[[str], int]:
    return lambda character: ord(to) - ord(character) if len(to := convert(character)) == 1 else 0


print(f"""/* Printed by unicode_tables.py, from Unicode {unicodedata.unidata_version}. */
#pragma once

#include <stdint.h>

/* Every `step`th character from `first` to `last` has this value. */
typedef struct {{
    uint32_t first, last, step;
    int32_t value;
}} run;

/* clang-format off */""")
print(table("spaces", str.isspace))
print(table("punctuation", is_punctuation))
print(table("opening", lambda character: unicodedata.category(character) in ("Ps", "Pi")))
print(table("dashes", lambda character: unicodedata.category(character) == "Pd"))
print(table("controls", lambda character: unicodedata.category(character) in ("Cc", "Cf")))
print(table("han_and_kana", stands_alone))
print(table("combining_marks", lambda character: unicodedata.category(character)[0] == "M"))
print(table("shifts_to_lower", shift(lambda character: character.lower()[0])))
print(table("shifts_to_upper", shift(str.upper)))
print("/* clang-format on */")
