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

from .._validate import names_of
from ..plot.palette import NOISE, TRUNK, cluster_rgb
from ..tables.outputs import write_outputs
from ..tree.tree import Tree
from .figures import figure_of
from .grouping import grouping_of
from .packing import packed
from .plane import plane_of
from .profiles import profile_of
from .rows import check_same_rows, named_rows
from .settings import method_name, stated_settings, without_folder

# A tree of so many rows can name them all if it has the page's whole width.
_NAMED_AT_FULL_WIDTH = range(61, 121)


def write_report(
    result: Any, path: str | os.PathLike[str], data: Any = None, **options: Any
) -> None:
    """Write the page of `report_html` to a file, whole or not at all."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"cannot write {str(path)!r}: a report's name ends in .html")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {str(path)!r}: there is no folder {str(path.parent)!r}")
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
) -> str:
    """Return an interactive page that needs no other file and no network.

    Args:
        result: A Tree, which the page can cut anew, a fitted estimator, or each row's label.
        data: What was clustered. Without it the page has no scatter.
        k, height, min_size: A Tree's first cut. By default it is at the widest gap near the top.
        original: The same rows in their original units, for the profiles. By default `data`.
        metric: By default the result's own. With "precomputed", `data` holds distances.
        sample_weight: The rows' weights in the centres.
        names: The rows' names. By default the tree's, or the index of the data.
        rows: If some of `names` were not clustered, the positions of those that were.
        title, settings, notes: Shown on the page, beside the result's own settings.
    """
    grouping = grouping_of(result, k, height, min_size)
    n, has_tree = len(grouping.order), grouping.branches is not None
    metric = getattr(result, "metric", None) if metric is None else metric
    is_distances = isinstance(metric, str) and metric.lower() == "precomputed"
    known = [names_of(original).rows, names_of(data).rows]
    tree_names = result.names if isinstance(result, Tree) else None
    for argument, table in ("data", data), ("original", original):
        if table is not None:
            check_same_rows(table, n, tree_names or known[1], argument)
    if tree_names and all(each is None or list(each) != tree_names for each in known):
        known = [tree_names]
    content = {"order": grouping.order.astype(np.int32), **grouping.content}
    content |= named_rows(n, names, rows, known)
    content["palette"] = _palette(n if has_tree else int(grouping.labels.max()) + 1)
    content["scatter"] = None if data is None else plane_of(result, data, metric)
    table = data if original is None and not is_distances else original
    content["profile"], omissions = profile_of(table, grouping, sample_weight)

    facts = [f"{n:,} row{'s' * (n != 1)}", method_name(result)]
    if table is not None:
        facts.insert(1, f"{np.shape(table)[1]:,} column{'s' * (np.shape(table)[1] != 1)}")
    return _rendered(
        title=without_folder(title),
        facts=list(filter(None, facts)),
        n=n,
        has_tree=has_tree,
        names_need_width=n in _NAMED_AT_FULL_WIDTH,
        support_key=grouping.support_key,
        scatter=content["scatter"],
        figure=figure_of(result),
        has_profile=content["profile"] is not None,
        settings=stated_settings(result, metric, settings or {}),
        notes=[*notes, *omissions],
        data=packed(content),
    )


def _palette(count: int) -> dict[str, Any]:
    noise = np.frombuffer(bytes.fromhex(NOISE[1:]), np.uint8)
    return {"bytes": np.vstack([noise, cluster_rgb(count)]), "trunk": TRUNK}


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
