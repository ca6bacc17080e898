"""Small made-up folders, for the checks of one's own data."""

import tempfile
import zlib
from pathlib import Path

import numpy as np
from fastcore.test import test_fail
from PIL import Image

from foavis.data.catalogue import open_data
from foavis.data.sources import DataSettings

scratch = tempfile.TemporaryDirectory()


def photo(name="", size=(48, 40)):
    noise = np.random.default_rng(zlib.crc32(name.encode()))
    return Image.fromarray(noise.integers(256, size=(*size[::-1], 3), dtype=np.uint8))


def truth(classes=2):
    labels = np.zeros((40, 48), np.uint8)
    labels[3:22, 5:25], labels[19:37, 25:43] = 1, classes - 1
    return labels


def folder(*patterns, count=4, files=None):
    """For each pattern, such as `cat/{}.png`, so many photographs; or masks, if it starts with `*`."""
    root, made = Path(tempfile.mkdtemp(dir=scratch.name)), {}
    for name in (pattern.format(number) for pattern in patterns for number in range(count)):
        made[name.lstrip("*")] = Image.fromarray(truth()) if name[0] == "*" else photo(name)
    for name, content in (made | (files or {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content) if isinstance(content, str) else content.save(root / name)
    return root


def opened(root, **settings):
    return open_data(DataSettings(dataset="folder", source=str(root), size=32, output_dir=scratch.name, **settings))


def refused(root, cause, **settings):
    test_fail(lambda: opened(root, **settings), contains=cause)
