"""How large a report may be. This module is quick to import, to be asked before the clustering."""

MOST_ROWS = 1_000_000


def check_rows(n: int) -> None:
    if n > MOST_ROWS:
        raise ValueError(
            f"a report holds up to {MOST_ROWS:,} rows, and there are {n:,}: "
            "draw a picture instead, or report on a sample"
        )
