"""One small fitted example of everything that can be saved.

`python tests/saved_models.py FOLDER` saves those that the folder lacks, with their answers. The
files of a released format are never written again.
"""

import datetime
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linkwood as lw

FORMAT_1 = Path(__file__).parent / "models" / "format_1"


def blobs(count):
    """Three round groups of `count` rows, on spirals so that no random stream is relied on."""
    turn = np.arange(count) * 2.399963
    radius = np.sqrt(-2 * np.log1p(-(np.arange(count) + 0.5) / count))
    group = np.column_stack([radius * np.cos(turn), radius * np.sin(turn)])
    rows = np.vstack([group + centre for centre in ([20, 20], [32, 20], [26, 31])])
    return pd.DataFrame(rows, [f"r{i}" for i in range(3 * count)], ["x", "身高"])


def mixed(rows):
    return rows.assign(
        town=np.where(rows["x"] > 26, "east", "west"),
        member=rows["身高"] > 25,
        size=pd.Categorical.from_codes((rows["x"] > 23).astype(int), ["S", "L"], ordered=True),
        since=pd.Timestamp("2020-01-01") + pd.to_timedelta(rows["x"].round(), "D"),
    )


ROWS = blobs(20)
NEW = pd.concat([blobs(3), pd.DataFrame([[90.0, 200.0]], ["stray"], ROWS.columns)])
FORMS = {
    "table": lambda rows: rows,
    "array": lambda rows: rows.to_numpy(np.float32),
    "sparse": lambda rows: sparse.csr_matrix(rows.to_numpy()),
    "mixed": mixed,
    "distances": lambda rows: lw.cdist(rows, ROWS),
}


class CutTree:
    """Fits as `linkwood tree` does."""

    def __init__(self, method, metric=None, **preparation):
        self.method, self.metric, self.preparation = method, metric, lw.Preparation(**preparation)

    def fit(self, rows):
        rows = self.preparation.fit_transform(rows, metric=self.metric)
        tree = lw.agglomerate(rows, self.method, self.metric)
        cut = lw.TreeCut(tree, tree.cut(4, min_size=3), rows)
        return lw.Model.from_fitted(cut, self.preparation, rows)


def estimators(k=3):
    return {
        "ward": lw.AgglomerativeClustering(k),
        "average": lw.AgglomerativeClustering(k, linkage="average", compute_distances=True),
        "diana": lw.DivisiveClustering(k),
        "birch": lw.Birch(k),
        "cure": lw.CURE(k, random_state=0),
        "chameleon": lw.Chameleon(k, random_state=0),
        "kmeans": lw.KMeans(k, random_state=0),
        "kmedoids": lw.KMedoids(k, random_state=0),
        "clarans": lw.CLARANS(k, random_state=0),
        "dbscan": lw.DBSCAN(1.5),
        "optics": lw.OPTICS(min_samples=8),
        "peaks": lw.DensityPeaks(k),
        "denclue": lw.DENCLUE(),
        "sting": lw.STING(),
        "wavecluster": lw.WaveCluster(),
        "clique": lw.CLIQUE(),
    }


def examples():
    """Return by name what is to be fitted, and the form of its rows."""
    given, gower = {"metric": "precomputed"}, {"metric": "gower"}
    prepared = lw.Preparation(log="x", scale="robust", pca=2, missing="median")
    steps = StandardScaler().set_output(transform="pandas"), PCA(2)
    return {name: (each, "table") for name, each in estimators().items()} | {
        "cut-ward": (CutTree("ward", scale="standard"), "table"),
        "cut-single": (CutTree("single"), "table"),
        "cut-gower": (CutTree("average", "gower"), "mixed"),
        "model-kmeans": (lw.Model(lw.KMeans(3, random_state=0), prepared), "table"),
        "model-sting": (lw.Model(lw.STING()), "table"),
        "model-clique": (lw.Model(lw.CLIQUE()), "table"),
        "pipeline": (make_pipeline(*steps, lw.KMeans(3, random_state=0)), "table"),
        "kmeans-float32": (lw.KMeans(3, random_state=0), "array"),
        "birch-leaves": (lw.Birch(lw.DBSCAN(2, min_samples=2), threshold=0.5), "array"),
        "dbscan-sparse": (lw.DBSCAN(1.5), "sparse"),
        "kmedoids-gower": (lw.KMedoids(3, random_state=0, **gower), "mixed"),
        "kmedoids-seuclidean": (lw.KMedoids(3, metric="seuclidean", random_state=0), "array"),
        "ward-distances": (lw.AgglomerativeClustering(3, **given), "distances"),
        "kmedoids-distances": (lw.KMedoids(3, random_state=0, **given), "distances"),
        "dbscan-distances": (lw.DBSCAN(1.5, **given), "distances"),
    }


def fitted(name):
    unfitted, form = examples()[name]
    return unfitted.fit(FORMS[form](ROWS))


def answers(model, form):
    new = FORMS[form](NEW)
    far = lw.assign(model, new)["far"].to_numpy(object, na_value=None)
    return {"form": form, "clusters": model.predict(new).tolist(), "far": far.tolist()}


def small_tree():
    names = ["苹果", 7, ("a", 1.5), datetime.date(2024, 2, 29)]
    merges = [[0, 1, 1, 2], [2, 3, 2.5, 2], [4, 5, np.inf, 4]]
    return lw.Tree(merges, names, method="single", support=[1, 0.5, np.nan], au=[1, 0.75, 1])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, (_, form) in examples().items():
        if not (folder / f"{name}.lw").exists():
            lw.save(model := fitted(name), folder / f"{name}.lw")
            with (folder / "answers.jsonl").open("a") as file:
                print(json.dumps({"name": name} | answers(model, form)), file=file)
    if not (folder / "tree.lw").exists():
        lw.save(small_tree(), folder / "tree.lw")
