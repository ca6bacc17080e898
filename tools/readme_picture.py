"""readme_picture.py [PHOTOGRAPH]: draws docs/scanpath.jpg, the bundled `imagenet` model on a bundled photograph."""

import sys

import foavis
from foavis.backbones.pretrained import redraw
from foavis.base.files import bundled
from foavis.model import FoAViS
from foavis.plots.panels import Picture, show
from foavis.plots.scanpaths import draw_scanpath


def draw(name: str = "coffee.jpg") -> None:
    model = foavis.load("imagenet")
    assert isinstance(model, FoAViS)
    seen, size = foavis.look(foavis.example(name), model, precision="float32"), model.task.size
    flat = redraw(model.task.normalise(seen.glimpses), seen.trace.fixations[0], model.sensor, size, size)
    picture = Picture(12.5, 4)
    grid = picture.add_gridspec(2, 1 + len(flat), width_ratios=[3.2, *[1] * len(flat)])
    draw_scanpath(picture.add_subplot(grid[:, 0]), seen.picture, seen.fixations)
    for step, (glimpse, redrawn) in enumerate(zip(seen.glimpses, model.task.denormalise(flat), strict=True)):
        ((answer, belief),) = seen.top(1, step)
        show(picture.add_subplot(grid[0, 1 + step]), glimpse, f"glimpse {step + 1}")
        show(picture.add_subplot(grid[1, 1 + step]), redrawn, f"{answer}, {belief:.0%}")
    picture.save(bundled("docs/scanpath.jpg"))


if __name__ == "__main__":
    draw(*sys.argv[1:])
