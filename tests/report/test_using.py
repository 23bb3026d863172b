import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import linkwood as lw
from linkwood.plot.palette import NOISE, cluster_colours


def blobs(n):
    rng = np.random.default_rng(1)
    centres = np.array([[0, 0], [10, 0], [40, 0], [40, 25]])
    rows = centres[rng.integers(4, size=n)] + rng.normal(size=(n, 2))
    return pd.DataFrame(rows, [f"Shop {i}" for i in range(n)], ["x", "y"])


TABLE = blobs(300)
TREE = lw.Tree(linkage(TABLE, "ward"), TABLE.index)


def middle(reader, selector):
    box = reader.page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_everything_follows_a_drag(read):
    reader = read(TREE, TABLE, k=2)
    x, y = middle(reader, "#cut .grip")
    reader.page.mouse.move(x, y)
    reader.page.mouse.down()
    reader.page.mouse.move(x, middle(reader, ".band")[1] - 30, steps=3)
    reader.page.mouse.up()

    labels = TREE.cut(height=float(reader.page.input_value("#height")))
    assert labels.max() == 3
    assert reader.text("#outcome") == "4 clusters"
    assert reader.labels() == labels.tolist()
    assert [int(line[1][0]) for line in reader.clusters()] == np.bincount(labels).tolist()
    assert reader.texts("#members li") == TABLE.index[labels == 0][:60].tolist()
    assert reader.texts(".band text") == [
        f"{label}  ·  {np.sum(labels == label)} rows" for label in pd.unique(labels[TREE.order])
    ]
    assert sorted(reader.texts(".number")) == ["0", "1", "2", "3"]


def test_a_finger_drags_the_cut(read):
    reader = read(TREE, TABLE, k=2, width=380)
    x, y = middle(reader, "#cut .knob")
    session = reader.page.context.new_cdp_session(reader.page)
    for kind, at in ("Start", y), ("Move", y + 30), ("Move", middle(reader, ".band")[1] - 28):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": at}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert reader.text("#outcome") == "4 clusters"


def test_colours_are_those_of_every_other_picture(read):
    table = blobs(2500)
    reader = read(lw.Tree(linkage(table, "ward")), table, k=2)
    assert reader.colour_of_rows() == set(cluster_colours(2))
    reader.page.fill("#k", "14")
    assert reader.colour_of_rows() == set(cluster_colours(14))
    for label, colour in enumerate(cluster_colours(14)):
        css = "rgb({} {} {})".format(*bytes.fromhex(colour[1:]))
        assert reader.page.get_attribute(f'.band[data-label="{label}"] rect', "fill") == css
        assert reader.page.locator(f'#tree-lines path[stroke="{css}"]').count() == 1
    reader.page.fill("#min-size", "2000")
    assert reader.colour_of_rows() == {NOISE}
    assert reader.text("#outcome") == "0 clusters and 2,500 rows of noise"


def test_a_click_zooms_into_a_branch(read):
    reader = read(TREE, TABLE, k=4)
    box = reader.page.locator('#tree-lines path[stroke="rgb(43 108 184)"]').bounding_box()
    reader.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] - 25)
    size = TREE.subtrees(4)[0].size
    assert reader.text("#tree-note") == f"A branch with {size} of 300 rows"
    assert reader.texts(".band text") == [f"0  ·  {size} rows"]
    reader.page.click("#zoom-reset")
    assert len(reader.texts(".band")) == 4


def test_the_keyboard_alone_cuts_zooms_and_selects(read):
    reader = read(TREE, TABLE, k=2)
    keyboard = reader.page.keyboard

    def tab_to(selector):
        for _ in range(30):
            keyboard.press("Tab")
            if reader.page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#branches")
    for key in "ArrowRight", "ArrowLeft", "Enter":
        keyboard.press(key)
    assert f"with {TREE.root.right.left.size} of" in reader.text("#tree-note")
    keyboard.press("Escape")
    assert f"with {TREE.root.right.size} of" in reader.text("#tree-note")
    tab_to("#cut")
    for key in "ArrowDown", "ArrowDown", "ArrowUp":
        keyboard.press(key)
    assert reader.page.get_attribute("#cut", "aria-valuenow") == "3"
    tab_to('#clusters [data-key="2"]')
    keyboard.press("Space")
    assert reader.texts("#members li")[:9] == TABLE.index[TREE.cut(3) == 2][:9].tolist()
    assert reader.texts("#clusters :focus") == ["2"]


def test_a_search_finds_a_row_and_its_cluster(read):
    reader = read(TREE, TABLE, k=4)
    reader.page.fill("#search", "ＳＨＯＰ 25")
    assert reader.text("#members-title") == "11 rows found"
    assert reader.texts("#members li")[0] == f"{TREE.cut(4)[25]}Shop 25"
    assert reader.text("#scatter-marked") == "Shop 25"
    reader.page.press("#search", "Enter")
    assert reader.texts(".leaf.marked") == ["Shop 25"]
    reader.page.fill("#search", ".*")
    assert reader.text("#found") == "No such row"


def test_pages_reach_every_member(read):
    reader = read(TREE, TABLE, k=1)
    members = reader.texts("#members li")
    for _ in range(4):
        reader.page.press("#member-pages [data-key=Next]", "Enter")
        members += reader.texts("#members li")
    assert members == TABLE.index.tolist()


def test_a_narrow_screen_needs_no_sideways_scrolling(read):
    table = TABLE.rename(index=lambda name: name * 9, columns=lambda name: name * 80)
    reader = read(lw.Tree(TREE.linkage), table, k=4, width=340, title="t" * 90)
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_low_cut_opens_on_a_square_root_scale(read):
    reader = read(TREE, k=4)
    assert not reader.page.is_checked("#stretch")
    reader = read(TREE, k=9)
    stretched = middle(reader, "#cut .knob")[1]
    reader.page.uncheck("#stretch")
    assert middle(reader, "#cut .knob")[1] > stretched + 20


def test_support_is_written_at_the_branches(read):
    tree = lw.Tree([[0, 1, 1, 2], [2, 3, 5, 3]], support=[0.25, 1], au=[0.97, np.nan])
    assert read(tree).texts(".support") == ["0.97"]
