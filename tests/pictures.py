"""Ways to read what a picture shows."""

import io
import itertools

import numpy as np
from matplotlib.colors import to_hex


def shown(texts):
    return [text for text in texts if text.get_visible() and text.get_text()]


def words(texts):
    return [text.get_text() for text in shown(texts)]


def assert_apart(figure, texts_of):
    """Draw the figure, and check the texts that `texts_of()` then gives."""
    figure.canvas.draw()
    boxes = [(text.get_text(), text.get_window_extent()) for text in shown(texts_of())]
    assert boxes
    for (one, box), (other, other_box) in itertools.combinations(boxes, 2):
        assert not box.fully_overlaps(other_box), (one, other)


def colour_at(ax, x, y):
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())
    across, up = ax.transData.transform((x, y))
    return to_hex(pixels[int(len(pixels) - up), int(across), :3] / 255)


def saved(figure, format):
    figure.savefig(file := io.BytesIO(), format=format)
    return file.getvalue()
