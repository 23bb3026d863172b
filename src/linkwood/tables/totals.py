"""Find the rows that hold totals, subtotals or means of other rows."""

from collections import deque

import numpy as np

from .._runtime.kernel import Array
from .columns import Column
from .grid import contains, is_blank, matches
from .wording import numbered_rows

_WORDS = (
    r"(grand|sub|sous)?[ -]?total[esi]?|sums?|mean|average|avg|(zwischen|gesamt)?summe|gesamt\w*"
    r"|\w*ergebnis|mittelwert|somme|suma"
)
_OTHER_SCRIPTS = r"итого|всего|[合总總小共]\s*[计計]|总和|汇总|平均值?"
_HAS_LABEL = rf"(?i)\b({_WORDS})\b|{_OTHER_SCRIPTS}"
_IS_LABEL = rf"(?i)\PL*({_WORDS}|{_OTHER_SCRIPTS})\PL*"
_COLUMNS_READ = 100
_LABEL_COLUMNS = 4
_GROUPS_SPANNED = 200  # by a total that stands between the subtotals and the grand total
_MISSES_IN_A_ROW = 200  # after which the words are taken to be part of the names
_WINDOWS = 64, 4096  # the rows in which the end of an unlabelled group is looked for
_COLUMNS_PROBED = 12


def total_rows(columns: list[Column], row_numbers: Array, notes: list[str]) -> Array:
    """Mark the rows that add up others: those labelled so, and those that a pattern gives away."""
    totals = np.zeros(len(row_numbers), bool)
    numbers = [each.numbers.values for each in columns if each.numbers][:_COLUMNS_READ]
    if not numbers or len(totals) < 3:
        return totals
    worded = [each.cells for each in columns if not each.numbers or each.numbers.faulty.any()]
    worded = worded[:_LABEL_COLUMNS] + worded[_LABEL_COLUMNS:][-1:]
    labelled = np.any([totals, *(contains(cells, _HAS_LABEL) for cells in worded)], axis=0)
    with np.errstate(all="ignore"):
        if labelled.any():
            values = np.column_stack(numbers)
            totals = _adding_up(values, labelled)
            # Totals may also stand above what they add up.
            rest = np.flatnonzero(~totals)[::-1]
            totals[rest] = _adding_up(values[rest], labelled[rest])
        totals |= _unlabelled(numbers, totals, columns[0])
    if totals.any():
        verb = "holds" if totals.sum() == 1 else "hold"
        notes.append(f"Left out {numbered_rows(row_numbers[totals])}, which {verb} totals.")
    if (doubtful := labelled & ~totals).any():
        exact = np.any([matches(cells.filter(doubtful), _IS_LABEL) for cells in worded], axis=0)
        if exact.any():
            rows = numbered_rows(row_numbers[doubtful][exact])
            notes.append(f"Kept {rows}: labelled like totals, but not adding up.")
    return totals


def _adding_up(values: Array, suspects: Array) -> Array:
    """Mark the suspects that hold the sums or means of the rows above, back to another suspect or
    to the top, in at least half of their columns."""
    present = ~np.isnan(values)
    tallies = np.stack([np.where(present, values, 0.0), present], axis=1)  # [row, sum or count]
    running, everything = np.zeros((2, *tallies.shape[1:]))
    starts: deque[Array] = deque(maxlen=_GROUPS_SPANNED)
    totals, done, misses = np.zeros(len(values), bool), 0, 0
    for row in np.flatnonzero(suspects).tolist():
        between = tallies[done:row].sum(axis=0)
        running, everything, done = running + between, everything + between, row + 1
        # A careless grand total counts the subtotals too, and unlabelled ones double the sum.
        spans = np.array([running, everything, running / 2, *(running - start for start in starts)])
        sums, counts = spans[:, 0], spans[:, 1]
        counted = np.abs(values[row]) > 0
        agree = (_agree(values[row], sums) | _agree(values[row], sums / counts)) & counted
        totals[row] = row > 0 and 2 * agree.sum(axis=1).max() >= max(counted.sum(), 1)
        everything = everything + tallies[row]
        running = running if totals[row] else running + tallies[row]
        starts.append(running)
        if (misses := 0 if totals[row] else misses + 1) > _MISSES_IN_A_ROW:
            break
    return totals


def _unlabelled(numbers: list[Array], known: Array, first: Column) -> Array:
    """Mark sums that close or open every group of the table, and a last row without a name."""
    totals, rest = np.zeros(len(known), bool), np.flatnonzero(~known)
    for rows in rest, rest[::-1]:
        ends = _group_ends(numbers[:_COLUMNS_PROBED], rows)
        left = len(rows) - 1 - ends[-1] if len(ends) > 1 else -1
        if left == 1 and _is_sum(numbers, rows[ends], rows[-1]):
            ends.append(len(rows) - 1)
        elif left:
            continue
        # 1, 2, 3 and 10, 20, 30 are more likely data.
        if np.diff(ends, prepend=-1).max() > 3 or is_blank(first.cells.take(rows[ends])).all():
            totals[rows[ends]] = True
            return totals
    if len(rest) > 4 and not first.cell(rest[-1]):
        totals[rest[-1]] = _is_sum(numbers, rest[:-1], rest[-1])
    return totals


def _group_ends(numbers: list[Array], rows: Array) -> list[int]:
    """Return the positions among `rows` of the sums of each two or more rows since the last."""
    ends = [-1]
    while True:
        for window in _WINDOWS:
            chosen = rows[ends[-1] + 1 :][:window]
            values = np.nan_to_num(np.column_stack([each[chosen] for each in numbers]))
            counted = values[2:] != 0
            agree = (_agree(values[2:], values.cumsum(axis=0)[1:-1]) & counted).sum(axis=1)
            found = np.flatnonzero((agree >= 2) & (3 * agree >= 2 * counted.sum(axis=1)))
            if len(found) or len(chosen) < window:
                break
        # Small counts add up by chance.
        if not len(found) or np.isin(values[found[0] + 2], range(10)).all():
            return ends[1:]
        ends.append(ends[-1] + 3 + int(found[0]))


def _is_sum(numbers: list[Array], parts: Array, row: int) -> bool:
    """Say whether a row holds the sum or mean of the parts in all its cells, and in two or more."""
    filled = [values for values in numbers if not np.isnan(values[row])]
    sums = np.array([np.nansum(values[parts]) for values in filled])
    counts = np.array([np.isfinite(values[parts]).sum() for values in filled])
    own = np.array([values[row] for values in filled])
    agree = _agree(own, sums) | _agree(own, sums / counts)
    return bool(np.count_nonzero(own) > 1 and agree.all())


def _agree(shown: Array, exact: Array) -> Array:
    """Totals are often rounded, to about three digits or to a decimal place or two."""
    is_rounded = (shown % 1 != 0) & ((exact.round(1) == shown) | (exact.round(2) == shown))
    return np.asarray(is_rounded | (np.abs(shown - exact) <= 2e-3 * np.abs(shown)))
