"""Find columns by the names that people type."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from .._validate import unknown_name
from .wording import MOST_NAMES, listed


def _plain(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def search(names: Sequence[Any], wanted: Iterable[Any]) -> list[int | None]:
    """Return where each wanted name stands: as it is spelled, or else in another case or width."""
    last_to_first = list(enumerate(names))[::-1]
    exact = {str(name): position for position, name in last_to_first}
    plain = {_plain(name): position for position, name in last_to_first}
    return [exact.get(str(name), plain.get(_plain(name))) for name in wanted]


def find(names: Sequence[Any], wanted: Any) -> list[int]:
    """Find a name or several. Commas separate names, unless a column's own name has them."""
    known = dict.fromkeys(map(str, names))
    typed = [str(each) for each in ([wanted] if isinstance(wanted, str) else wanted)]
    for comma in ",\uff0c":  # a Chinese keyboard gives the second
        typed = [
            name for each in typed for name in ([each] if each in known else each.split(comma))
        ]
    positions = []
    for name, position in zip(typed, search(names, typed) if typed else []):
        if position is None:
            many = len(known) > MOST_NAMES
            close = difflib.get_close_matches(name, known, MOST_NAMES, 0) if many else known
            raise unknown_name("column", name, close)
        positions.append(position)
    return list(dict.fromkeys(positions))


def match(names: Sequence[Any], needed: Sequence[Any]) -> list[int]:
    """Return the position among `names` of each column that a model needs."""
    spelled, wanted = [str(name) for name in names], [str(name) for name in needed]
    if spelled == wanted:
        return list(range(len(names)))
    positions = search(spelled, wanted)
    # A column that has its own name does not also stand in for one that is spelled alike.
    owner: dict[int, str] = {}
    for name, at in zip(wanted, positions):
        if at is not None and (at not in owner or spelled[at] == name):
            owner[at] = name
    found = {name: at for at, name in owner.items()}
    if absent := [name for name in wanted if name not in found]:
        raise ValueError(
            f"the new rows lack the model's column{'s' * (len(absent) > 1)} {listed(absent)}; "
            f"they have {listed(spelled)}"
        )
    if len(found) < len(wanted) or sum(name in found for name in spelled) > len(found):
        raise ValueError("several columns have the same name, so they cannot be matched by name")
    return [found[name] for name in wanted]
