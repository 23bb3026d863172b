import contextlib
import io
import json
import pickle
import warnings
import zipfile

import numpy as np
import pytest
from fuzzing import fuzz
from hypothesis import given
from hypothesis import strategies as st
from saved_models import FORMAT_1, FORMS, NEW, examples

import linkwood as lw
from linkwood.models.archive import read_archive, write_archive
from linkwood.tables import limits

FORM_OF = {name: form for name, (_, form) in examples().items()}
VALUES = [None, True, -1, 0, 1, 3, 10**12, 1e308, "", "x", "precomputed", "gower", [], [0], {}]
CHANGES = [
    lambda array: array[:-1],
    lambda array: array[:0],
    lambda array: array[..., :1],
    lambda array: array[None],
    lambda array: np.concatenate([array, array]),
    lambda array: array.T,
    lambda array: array + 1000,
    lambda array: array - 2,
    lambda array: array * 0,
    lambda array: array * np.nan,
    lambda array: array * 1e300,
    lambda array: array.astype(str),
]


@pytest.fixture
def changed(tmp_path):
    """Load a sound file after `change(content, arrays)`."""

    def load(name, change):
        content, arrays = read_archive(io.BytesIO((FORMAT_1 / f"{name}.lw").read_bytes()))
        change(content, arrays)
        with (tmp_path / "model.lw").open("wb") as file:
            write_archive(file, content, arrays)
        return lw.load(tmp_path / "model.lw")

    return load


def places(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 3))
    for key in list(keys):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def use_or_refuse(changed, name, change):
    with contextlib.suppress(ValueError), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*feature names")
        assert len(lw.assign(changed(name, change), FORMS[FORM_OF[name]](NEW))) == len(NEW)


@fuzz
@given(st.sampled_from(list(FORM_OF)), st.integers(0, 1000), st.sampled_from(CHANGES))
def test_a_changed_array_is_used_or_refused(changed, name, which, change):
    def change_one(content, arrays):
        key = list(arrays)[which % len(arrays)]
        with contextlib.suppress(TypeError, IndexError):  # not every change suits every array
            arrays[key] = np.asarray(change(arrays[key]))

    use_or_refuse(changed, name, change_one)


@fuzz
@given(st.sampled_from(list(FORM_OF)), st.integers(0, 1000), st.sampled_from([*VALUES, ...]))
def test_a_changed_field_is_used_or_refused(changed, name, which, value):
    def change_one(content, arrays):
        everywhere = list(places(content))
        holder, key = everywhere[which % len(everywhere)]
        holder[key] = value
        if value is ...:
            del holder[key]

    use_or_refuse(changed, name, change_one)


@fuzz
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_changed_byte_never_changes_the_model(tmp_path, place, bits):
    sound = (FORMAT_1 / "model-kmeans.lw").read_bytes()
    damaged = bytearray(sound)
    damaged[place % len(sound)] ^= bits
    (tmp_path / "model.lw").write_bytes(damaged)
    try:
        model = lw.load(tmp_path / "model.lw")
    except ValueError:
        return
    assert model.assign(NEW).equals(lw.load(FORMAT_1 / "model-kmeans.lw").assign(NEW))


@pytest.mark.parametrize(
    ("name", "field", "change", "fault"),
    [
        ("average", "row_labels", lambda labels: labels - 1, "out of range"),
        ("average", "row_weights", lambda weights: weights[1:], "does not fit"),
        ("kmedoids", "medoid_rows", lambda rows: rows + 1, "out of range"),
        ("dbscan", "rows", lambda rows: rows[1:], "does not fit"),
        ("sting", "bins", lambda bins: bins + 1, "no such intervals"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_on_loading(changed, name, field, change, fault):
    def change_field(content, arrays):
        key = content["state"][field]["value"]
        arrays[key] = change(arrays[key])

    with pytest.raises(ValueError, match=f"is damaged.*{fault}"):
        changed(name, change_field)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda content: content.update(kind="os.system"), "unknown kind"),
        (lambda content: content.update(kind="read_table"), "unknown kind"),
        (lambda content: content["parameters"].update(memory="cache"), "names a cache"),
        (lambda content: content["attributes"].update(__class__=1), "private name"),
        (lambda content: content["state"].update(rows={"$": "eval", "value": "1"}), "unknown"),
    ],
)
def test_a_file_names_nothing_beyond_the_lists(changed, change, fault):
    with pytest.raises(ValueError, match=fault):
        changed("average", lambda content, arrays: change(content))


def archive(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def objects():
    np.save(file := io.BytesIO(), np.array([{}]))
    return archive({"model.json": json.dumps({"format": 1}), "arrays/0.npy": file.getvalue()})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is no linkwood model"),
        (pickle.dumps([1]), "is no linkwood model"),
        ((FORMAT_1 / "ward.lw").read_bytes()[:-30], "is damaged"),
        (objects(), "Object arrays"),
        (archive({"model.json": "[" * 100_000}), "is damaged"),
        (archive({"model.json": " " * 5_000_000}), "the limit"),
    ],
    ids=["empty", "pickle", "cut short", "objects", "deep", "padded"],
)
def test_other_files_are_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 1_000_000)
    (tmp_path / "model.lw").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        lw.load(tmp_path / "model.lw")
