import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.text import Text
from pictures import assert_apart, saved, shown, words

import linkwood as lw
from linkwood.plot.files import picture_writer
from linkwood.plot.fonts import families_for

CHINESE = ["北京", "上海", "乌鲁木齐", "哈尔滨"]
MARKUP = ["$5 to $6", r"$\nosuch$", "_first", r"a\$b"]
PICTURES = {
    "dendrogram": lambda frame: lw.plot.dendrogram(lw.agglomerate(frame), 2),
    "scatter": lambda frame: lw.plot.scatter(frame.iloc[:, :2], [0, 0, 1, 1]),
    "heatmap": lambda frame: lw.plot.heatmap(frame, row_annotations={frame.index[2]: frame.index}),
}


def table(names):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(4, 4)), names, names)


@pytest.fixture
def chinese_font():
    if families_for(set("".join(CHINESE)))[1]:
        pytest.skip("no Chinese font is installed")


@pytest.fixture
def own_fonts_only(monkeypatch):
    own = [f for f in font_manager.fontManager.ttflist if matplotlib.get_data_path() in f.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)


@pytest.fixture
def no_system_fonts(own_fonts_only, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)


@pytest.mark.parametrize("picture", PICTURES)
def test_names_are_not_markup(picture):
    figure = PICTURES[picture](table(MARKUP)).figure
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        svg = saved(figure, "svg").decode()
    for name in MARKUP:
        assert f">{name}</text>" in svg
    if picture == "heatmap":
        assert words(figure.legends[0].get_texts()) == sorted(MARKUP)
        assert figure.legends[0].get_title().get_text() == "_first"


def test_control_characters_and_long_names():
    names = ["two\nlines", "nul\0", "x" * 5000 + "1", "x" * 5000 + "2"]
    ax = lw.plot.dendrogram(lw.agglomerate(table(names)))
    assert_apart(ax.figure, ax.get_yticklabels)
    drawn = words(ax.get_yticklabels())
    assert {r"two\nlines", r"nul\x00"} < set(drawn)
    assert len(set(drawn)) == 4
    assert max(map(len, drawn)) < 50


@pytest.mark.parametrize("picture", PICTURES)
def test_chinese_names_find_a_font(picture, chinese_font):
    figure = PICTURES[picture](table(CHINESE)).figure
    for format in "png", "svg", "pdf":
        saved(figure, format)  # a missing glyph would warn
    assert set(CHINESE) <= set(words(figure.findobj(Text)))


def test_many_chinese_names_do_not_overlap(chinese_font):
    rows = np.random.default_rng(0).normal(size=(40, 2))
    tree = lw.Tree(lw.linkage(rows), [f"{CHINESE[i % 4]}{i}" for i in range(40)])
    ax = lw.plot.dendrogram(tree, ax=pyplot.subplots(figsize=(3, 3))[1], orientation="left")
    assert_apart(ax.figure, ax.get_yticklabels)


def test_a_font_installed_after_matplotlib_listed_them_is_found(chinese_font, own_fonts_only):
    assert not families_for(set("北京"))[1]


@pytest.mark.parametrize("picture", PICTURES)
def test_without_a_font_there_is_one_message(picture, no_system_fonts):
    with pytest.warns(UserWarning, match="Install Noto Sans CJK") as caught:
        figure = PICTURES[picture](table(CHINESE)).figure
    assert len(caught) == 1
    assert caught[0].filename == __file__
    saved(figure, "png")
    assert "□□" in [text.get_text() for text in shown(figure.findobj(Text))]


def test_the_parts_of_a_file_share_that_message(no_system_fonts, tmp_path):
    path, frame = tmp_path / "peaks.png", table(CHINESE).iloc[:, :2]
    model = lw.DensityPeaks(2).fit(frame)
    with pytest.warns(UserWarning, match="Install") as caught, path.open("wb") as file:
        picture_writer(path, model, frame, model.labels_)(file)
    assert len(caught) == 1
    assert not pyplot.get_fignums()


def test_no_global_setting_changes():
    before = dict(matplotlib.rcParams)
    for picture in PICTURES.values():
        picture(table(MARKUP)).figure.canvas.draw()
    assert dict(matplotlib.rcParams) == before
