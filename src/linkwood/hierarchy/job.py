"""What an engine is asked to do."""

from typing import NamedTuple

from .._runtime.kernel import Array
from .._runtime.remote import Workers
from .._runtime.run import Run
from ..distance.measure import Distances
from ..tree.build import Merges
from .rules import AnyRule

MERGING = "Merging clusters"


class Merging(NamedTuple):
    """The part of a job that is needed for clusters that know their own costs."""

    names: Array
    limit: float
    merges: Merges
    run: Run

    def report(self) -> None:
        self.run.report(MERGING, self.merges.made[0] / max(len(self.merges.height), 1))


class Job(NamedTuple):
    rule: AnyRule
    distances: Distances
    weights: Array
    names: Array  # ascending: the row of the user's data that each row here stands for
    limit: float  # merges that cost this or more are not wanted
    merges: Merges  # takes the names and costs of the merges
    run: Run
    workers: Workers | None = None

    def report(self) -> None:
        Merging(self.names, self.limit, self.merges, self.run).report()
