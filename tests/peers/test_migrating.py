import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "migrating.md"


def test_the_examples_run_as_written():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        exec(example, names)
    assert set(names["labels"]) == {1, 2, 3}
