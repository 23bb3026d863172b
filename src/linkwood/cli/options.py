"""The options that commands share: each one's name, default and help."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token, validators

AT_LEAST_ONE = validators.Number(gte=1)
CLUSTERING, COLUMNS, _PREPARATION, OUTPUT, _FORMAT, RESOURCES = map(
    Group.create_ordered,
    ("Clustering", "Columns", "Preparation", "Output", "File format", "Resources"),
)
SEED = 0


def _count(_: Any, tokens: Sequence[Token]) -> int | str:
    text = tokens[0].value
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise ValueError(f"give a whole number from 1 up, or auto, not {text!r}")
    return text if text == "auto" else int(text)


def _no_flag(_: Any, path: Path | None) -> None:
    """Destinations may begin with a hyphen only so that `-` is one."""
    if path and str(path).startswith("-") and str(path) != "-":
        raise ValueError("a file name must follow it")


File = Annotated[
    Path,
    Parameter(
        help="CSV, TSV or other text (also gzipped), .xlsx, .parquet, .npy or sparse .npz; "
        "`-` is standard input.",
        allow_leading_hyphen=True,
    ),
]
Count = Annotated[
    int | str | None,
    Parameter(
        "-k",
        help="The number of clusters. By default, or with `auto`, it is chosen from the data.",
        converter=_count,
    ),
]
Seed = Annotated[
    int,
    Parameter(
        help="Seeds whatever is drawn at random, so that a run repeats.",
        validator=validators.Number(gte=0, lt=2**32),
    ),
]
Weights = Annotated[
    str | None,
    Parameter(help="The column that says how many times each row counts.", group=COLUMNS),
]
ColumnNames = Annotated[tuple[str, ...], Parameter(show_default=False)]
Switch = Annotated[bool, Parameter(show_default=False)]
Identifier = Annotated[
    str | None,
    Parameter(help="The column of row names. By default one is looked for.", group=COLUMNS),
]
Missing = Literal["error", "drop", "mean", "median", "pairwise"]
Transpose = Annotated[Switch, Parameter(help="Take the file's columns as the rows.", group=COLUMNS)]
Destination = Annotated[
    Path | None, Parameter(group=OUTPUT, allow_leading_hyphen=True, validator=_no_flag)
]


@Parameter(name="*", group=CLUSTERING)
@dataclass(frozen=True)
class Measure:
    metric: str | None = None
    """The distance between rows: euclidean (the default), manhattan, cosine, correlation,
    spearman, jaccard, hamming, minkowski, chisquare, gower (clusters text too), and more."""
    p: float | None = None
    """The power of the minkowski metric."""
    distances: Switch = False
    """The file is a matrix of distances, full or triangular."""

    @property
    def name(self) -> str | None:
        """The metric as the library is told it."""
        if self.distances and self.metric not in (None, "precomputed"):
            raise ValueError("--distances takes the distances from the file, so drop --metric")
        return "precomputed" if self.distances else self.metric


class Geometry(Measure):
    """The metric of a method that needs complete rows of numbers, and takes no distances."""


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True)
class Choice:
    id: Identifier = None
    columns: ColumnNames = ()
    """Cluster only these columns, given as a,b,c. By default: all that hold numbers."""
    exclude: ColumnNames = ()
    """Do not cluster these columns."""
    missing: Missing = "error"
    """What to do about empty cells."""
    transpose: Transpose = False


@Parameter(name="*", group=_PREPARATION)
@dataclass(frozen=True)
class Preparation:
    log: ColumnNames = ()
    """First take the logarithm of these columns, given as a,b,c."""
    scale: Literal["standard", "minmax", "robust"] | None = None
    """Put the columns on one scale. By default they keep their units."""
    pca: Annotated[int | None, Parameter(validator=AT_LEAST_ONE)] = None
    """Then cluster only this many principal components."""


@Parameter(name="*", group=_FORMAT)
@dataclass(frozen=True)
class Format:
    sheet: str | None = None
    """The sheet of a workbook, by name or number. By default: the first that holds numbers."""
    header: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None
    """The number of the row of column names, or 0 for none. Detected, like the three below."""
    delimiter: str | None = None
    """The character between cells, or `tab`."""
    decimal: str | None = None
    """The decimal mark, a point or a comma."""
    encoding: str | None = None
    """The text encoding, such as utf-8 or gbk."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True)
class Answer:
    output: Annotated[Destination, Parameter(alias="-o")] = None
    """Write the rows with a last column `cluster`, as .csv, .tsv, .xlsx or .parquet; `-` is CSV on
    standard output."""
    json: Switch = False
    """Print the summary as JSON."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True)
class Output(Answer):
    plot: Destination = None
    """Draw the clusters, as .png, .svg or .pdf."""
    report: Destination = None
    """Write an interactive .html page that works offline."""
    save: Destination = None
    """Save the model, with which `linkwood assign` labels new rows."""


@Parameter(name="*", group=RESOURCES)
@dataclass(frozen=True)
class Resources:
    n_jobs: Annotated[int | None, Parameter("--jobs")] = None
    """The number of threads. By default: one for each core."""
    max_memory: str | None = None
    """The most memory to spend on distances, such as 8GB."""


@Parameter(name="*")
@dataclass(frozen=True)
class Source:
    """From a file to the rows that are clustered."""

    choice: Choice = Choice()
    preparation: Preparation = Preparation()
    format: Format = Format()
    resources: Resources = Resources()


@Parameter(name="*")
@dataclass(frozen=True)
class Shared(Source):
    """What every clustering command takes."""

    output: Output = Output()


def given(**options: Any) -> dict[str, Any]:
    """Return the options that were set, so that the library's defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None}
