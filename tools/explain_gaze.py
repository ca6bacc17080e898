"""How much of people's gaze each bundled policy explains, and how much of that needs the picture.

Usage: python tools/explain_gaze.py OSIE, where that folder has `stimuli/` and `eye/fixations.mat`.
It writes the table and the figure of docs/findings.md.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import foavis
from foavis.base.files import bundled
from foavis.data.pictures import read_picture
from foavis.gaze.experiments import ExperimentSettings
from foavis.gaze.observers import Observer
from foavis.gaze.report import write_table
from foavis.gaze.scoring import BEYOND, Scoring, add_baselines, add_forecasts, summarise
from foavis.model import FoAViS
from foavis.plots.panels import Picture
from foavis.training.hardware import usual_precision

STIMULI, OBSERVERS, FIXATIONS = 100, 5, 4
MODELS = {"imagenet": "to classify", "voc": "to segment", "gaze": "on MIT1003's gaze"}
PANELS = {"information gain": "alone, over the centre bias", BEYOND: "added to the saccade prior"}
TABLE, FIGURE = bundled("outputs/published/gaze/explained.csv"), bundled("docs/gaze_explained.png")


def measure(osie: str) -> pd.DataFrame:
    """Each model follows each scanpath twice: on its own stimulus, and on the one before it."""
    experiment = ExperimentSettings(images=f"{osie}/stimuli", fixations=f"{osie}/eye/fixations.mat").open()
    table = experiment.gaze.fixations
    image, subject = (pd.factorize(table[name], sort=True)[0] for name in ("image", "subject"))
    table = table[(image < STIMULI) & ((subject - image) % 15 < OBSERVERS)].reset_index(drop=True)
    scoring = Scoring(replace(experiment, gaze=replace(experiment.gaze, fixations=table)), FIXATIONS, seed=0)
    add_baselines(scoring)
    pictures = [read_picture(experiment.files[each.image]) for each in scoring.images]
    for name in MODELS:
        assert isinstance(model := foavis.load(name), FoAViS)
        usual = usual_precision(model.device, model.architecture.backbone)  # as in the studies
        observer = Observer(model, model.policy_named("learned", FIXATIONS), precision=usual)
        for shown, back in {"own": 0, "other": 1}.items():
            maps = [list(observer.follow(pictures[n - back], each.paths)) for n, each in enumerate(scoring.images)]
            add_forecasts(scoring, f"{name} {shown}", maps.__getitem__)

    means = scoring.by_image()
    values = {("saccade prior", "information gain", "none"): means["saccade prior", "", "information gain"]}
    for name, metric, shown in product(MODELS, PANELS, ("own", "other")):
        values[name, metric, shown] = means[f"{name} {shown}", "fitted", metric]
    labels = pd.DataFrame(list(values), columns=["source", "metric", "picture"])
    found = pd.DataFrame([summarise(each.to_numpy(float)) for each in values.values()])
    return labels.join(found).assign(fixations=len(scoring.fixations))


def draw(table: pd.DataFrame) -> Picture:
    picture, rows = Picture(9, 3.2), [*MODELS, "saccade prior"]
    kinds = {"own": ("sees the stimulus", "#D55E00", -0.2), "other": ("sees another picture", "#999999", 0.2)}
    kinds["none"] = ("habit alone", "#332288", 0)
    for axes, (metric, title) in zip(picture.subplots(1, 2, sharex=True, sharey=True), PANELS.items(), strict=True):
        for shown, found in table[table["metric"] == metric].groupby("picture", sort=False):
            label, colour, shift = kinds[str(shown)]
            spread = np.abs(found[["low", "high"]].to_numpy().T - found["value"].to_numpy())
            places = [rows.index(name) + shift for name in found["source"]]
            bars = axes.barh(places, found["value"], 0.38, xerr=spread, color=colour, label=label)
            axes.bar_label(bars, [f"{value:z.2f}" for value in found["value"]], padding=3, fontsize=9)
        axes.set_yticks(range(4), [*(f"{name}, trained {how}" for name, how in MODELS.items()), rows[-1]])
        axes.set(xlabel=f"bits per fixation, {title}", xlim=(-0.4, 2.7), ylim=(3.5, -0.6))
        axes.spines[["top", "right"]].set_visible(False)
    picture.legend(*picture.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return picture


if __name__ == "__main__":
    write_table(TABLE, measure(sys.argv[1]))
    draw(pd.read_csv(TABLE)).save(FIGURE)
