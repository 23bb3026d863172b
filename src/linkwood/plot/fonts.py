"""Installed fonts for the characters that Matplotlib's own font lacks."""

import unicodedata
from collections.abc import Iterator, Set
from contextlib import suppress

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontEntry, FontProperties

# Fonts for Japanese or Korean have many Chinese characters too, but in other shapes.
_PREFERRED = ("DejaVu Sans", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Noto Sans")
_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")


def families_for(characters: Set[str]) -> tuple[list[str], set[str]]:
    """Return the current font families with those that the characters need, and what none has."""
    families = list(rcParams["font.family"])
    missing = _not_in(families, characters)
    for font in _installed() if missing else ():
        with suppress(OSError, RuntimeError):  # it was removed, or cannot be read
            if font.name not in families and _not_in_file(font.fname, missing) != missing:
                families.append(font.name)
                missing = _not_in([font.name], missing)
        if not missing:
            break
    return families, missing


def advice(missing: Set[str]) -> str:
    is_east_asian = any(unicodedata.name(each, "").startswith(_EAST_ASIAN) for each in missing)
    font, package = ("Noto Sans CJK", "cjk") if is_east_asian else ("their Noto font", "core")
    return (
        f"no installed font has characters such as {''.join(sorted(missing)[:5])!r}, so they are "
        f"drawn as boxes. Install {font} (on Debian or Ubuntu: apt install fonts-noto-{package})"
    )


def _not_in(families: list[str], characters: Set[str]) -> set[str]:
    missing = set(characters)
    for family in families:
        missing = _not_in_file(font_manager.findfont(FontProperties(family=[family])), missing)
    return missing


def _not_in_file(path: str, characters: Set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {each for each in characters if not font.get_char_index(ord(each))}


def _installed() -> Iterator[FontEntry]:
    manager = font_manager.fontManager
    known = list(manager.ttflist)
    yield from _best_first(known)
    # Matplotlib lists the fonts once, and would never see the one that we advise installing.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in known}):
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    yield from _best_first(manager.ttflist[len(known) :])


def _best_first(fonts: list[FontEntry]) -> list[FontEntry]:
    def rank(font: FontEntry) -> tuple[object, ...]:
        return font.weight != 400, *(not font.name.startswith(each) for each in _PREFERRED)

    # The Last Resort font has a placeholder for every character.
    usable = (
        f for f in fonts if f.style == "normal" and "LastResort" not in "".join(f.name.split())
    )
    return sorted(usable, key=lambda font: (*rank(font), font.name))
