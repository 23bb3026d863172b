"""Put a result, its data and the page's own files together."""

import base64
import hashlib
import os
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from .._runtime.run import Run
from .._validate import Names, as_weights
from ..evaluate.centres import columns_of
from ..plot.palette import NOISE, TRUNK, cluster_rgb, rgb_of
from ..plot.projection import measurable
from ..tables.outputs import check_ending, check_outputs, write_outputs
from ..tables.wording import counted
from .figures import figure_of, subspaces_of
from .grouping import grouping_of
from .packing import packed
from .plane import plane_of
from .profiles import profile_of
from .rows import checked_names, named_rows
from .settings import method_name, stated_settings, without_folder
from .subject import metric_of, unwrapped
from .typical import typical_of

# A tree of so many rows can name them all if it has the page's whole width.
_NAMED_AT_FULL_WIDTH = range(61, 121)
_FEW_CLUSTERS = 7


def write_report(
    result: Any, path: str | os.PathLike[str], data: Any = None, **options: Any
) -> None:
    """Write the page of `report_html` to a file, whole or not at all."""
    path = Path(path).expanduser()
    check_ending(path, ".html", ".htm")
    check_outputs([path])
    page = report_html(result, data, **options).encode()
    write_outputs({path: lambda file: file.write(page)})


def report_html(
    result: Any,
    data: Any = None,
    *,
    k: int | None = None,
    height: float | None = None,
    min_size: int = 1,
    original: Any = None,
    metric: Any = None,
    sample_weight: Any = None,
    names: Any = None,
    rows: Any = None,
    title: str = "Clusters",
    settings: Mapping[str, Any] | None = None,
    notes: Iterable[str] = (),
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
) -> str:
    """Return an interactive page that needs no other file and no network.

    Args:
        result: A Tree, which the page can cut anew, a fitted estimator or Model, or labels.
        data: What was given to be clustered. Without it the page has no scatter.
        k, height, min_size: A Tree's first cut. By default it is at the widest gap near the top.
        original: The same rows in their original units, for the profiles. By default `data`.
        metric: By default the result's own. With "precomputed", `data` holds distances.
        sample_weight: The rows' weights in the centres.
        names: The rows' names. By default the tree's, or the index of the data.
        rows: If some of `names` were not clustered, the positions of those that were.
        title, settings, notes: Shown on the page, beside the result's own settings.
    """
    result, data, original, steps = unwrapped(result, data, original)
    stated = stated_settings(result, metric, steps | dict(settings or {}))
    grouping = grouping_of(result, k, height, min_size)
    n, has_tree = len(grouping.order), grouping.branches is not None
    metric = metric_of(result, metric)
    own_names = checked_names(n, grouping.names, data, original)
    weights = np.ones(n) if sample_weight is None else as_weights(sample_weight, n, Names())
    content = {
        "order": grouping.order.astype(np.int32),
        "palette": _palette(n if has_tree else int(grouping.labels.max()) + 1),
        **grouping.content,
        **named_rows(n, own_names if names is None else names, rows),
    }
    facts, notes = [counted(n, "row")], list(notes)
    if dropped := len(content["names"]) - n:
        facts[0] += f" ({dropped:,} more dropped)"
    table = data if original is None and metric != "precomputed" else original
    if table is not None:
        columns = columns_of(table, Names())
        content["profile"], left_out = profile_of(columns, grouping, weights, content["names"])
        facts.append(counted(len(columns.titles), "column"))
        notes += left_out
    if data is not None:
        data, metric = measurable(data, metric)
        content["scatter"] = plane_of(result, data, metric)
        with Run(n_jobs, max_memory, False) as run:
            content["typical"], left_out = typical_of(result, data, metric, grouping, weights, run)
        notes += left_out
    return _rendered(
        title=without_folder(title),
        facts=[*facts, *filter(None, [method_name(result)])],
        n=n,
        has_tree=has_tree,
        names_need_width=n in _NAMED_AT_FULL_WIDTH,
        support_key=grouping.support_key,
        scatter=content.get("scatter"),
        figure=figure_of(result),
        subspaces=subspaces_of(result),
        has_few_clusters=grouping.n_groups <= _FEW_CLUSTERS,
        has_profile=table is not None,
        settings=stated,
        notes=notes,
        data=packed(content),
    )


def _palette(count: int) -> dict[str, Any]:
    return {"bytes": np.vstack([rgb_of(NOISE), cluster_rgb(count)]), "trunk": TRUNK}


def _rendered(**values: Any) -> str:
    assets = sorted(resources.files(__package__).joinpath("assets").iterdir(), key=str)
    texts = {asset.name: asset.read_text("utf-8") for asset in assets}
    # The scripts share one scope, and only declare things until `start` is called.
    inlined = {
        kind: "\n".join(text for name, text in texts.items() if name.endswith(suffix))
        for kind, suffix in (("style", ".css"), ("script", ".js"))
    }
    inlined["script"] += "\nstart();\n"
    hashes = {f"{kind}_hash": _policy_hash(text) for kind, text in inlined.items()}
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(texts["page.html"]).render(**values, **inlined, **hashes)
    return page.encode(errors="replace").decode()  # a file's name may hold lone surrogates


def _policy_hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
