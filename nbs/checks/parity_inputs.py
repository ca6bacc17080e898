"""The made-up weights and inputs of data/parity. Each follows from its name, so none is stored."""

import json
import math
import zlib

import numpy as np
import torch

from foavis.base.files import bundled

LAYOUTS = json.loads(bundled("data/parity/checkpoint_layout.json").read_text())["layouts"]


def unit(name, shape):
    """Uniform numbers in [0, 1), seeded by the CRC-32 of the name."""
    return np.random.default_rng(zlib.crc32(name.encode())).random(shape)


def noise(name, shape, low=-1.0, high=1.0):
    return torch.tensor(low + (high - low) * unit(name, shape), dtype=torch.float32)


def weight(key, shape):
    if len(shape) == 1:
        return noise(key, shape, 0.8, 1.2) if key.endswith(".weight") else noise(key, shape, -0.1, 0.1)
    bound = math.sqrt(6 / math.prod(shape[1:])) * (1.5 if "_head." in key else 1)
    return noise(key, shape, -bound, bound)


def authors_weights(layout):
    return {key: weight(key, shape) for key, shape in LAYOUTS[layout]["keys"].items()}


def _rectangle(numbers, size):
    starts = (numbers[:2] * 0.8 * size).astype(int)
    lengths = ((0.1 + 0.3 * numbers[2:4]) * size).astype(int)
    return tuple(slice(start, start + length) for start, length in zip(starts, lengths, strict=True))


def _plane(numbers, size):
    """Four waves, four blobs and four rectangles, from twelve rows of five numbers."""
    x = np.linspace(-1, 1, size)
    y = x[:, None]
    waves, blobs = (2 * numbers[:8, :4] - 1).reshape(2, 4, 4)
    plane = np.zeros((size, size))
    for frequency, (across, down, phase, _) in zip((4, 8, 16, 32), waves, strict=True):
        plane += 0.4 * np.sin(frequency * (across * x + down * y) + np.pi * phase)
    for at_x, at_y, height, breadth in blobs:
        plane += 2 * height * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / (0.06 + 0.05 * breadth))
    for rectangle in numbers[8:]:
        plane[_rectangle(rectangle, size)] += 3 * rectangle[4] - 1.5
    return plane


def image(name, channels, size):
    return torch.tensor(np.stack([_plane(numbers, size) for numbers in unit(name, (channels, 12, 5))])).float()


def label_map(name, size, classes, ignore):
    """A ground, ten rectangles of any real class, one of class 0 and one that is ignored."""
    numbers = unit(name, (13, 5))
    ground, *others = (1 + (numbers[:11, 4] * (classes - 1)).astype(int)).tolist()
    labels = torch.full((size, size), ground)
    for rectangle, label in zip(numbers[1:], [*others, 0, ignore], strict=True):
        labels[_rectangle(rectangle, size)] = label
    return labels


def prediction(name, labels, classes):
    """An answer that copies seven in ten of the labels."""
    copied = torch.tensor(unit(f"{name}/keep", labels.shape) < 0.7) & (labels < classes)
    return labels.where(copied, label_map(name, len(labels), classes, ignore=0))


RECIPES = {recipe.__name__: recipe for recipe in (weight, noise, image, label_map)}
