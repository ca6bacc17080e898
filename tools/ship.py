"""ship.py DATA_DIR OUTPUT_DIR: turns finished runs into the bundled models of data/runs/.

A bundled model that is there already is left alone, so delete the folder of one that is to be replaced.
The weights are rounded to half precision and then scored again, so that each model's card gives the score of its file.
The optimiser's state, the checkpoints and the paths of the machine are left behind.
"""

import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from foavis.base.files import bundled, output_folder, write_json
from foavis.base.runtime import say
from foavis.data.catalogue import open_data
from foavis.scoring.passes import validate
from foavis.training.config import Config
from foavis.training.hardware import usual_precision
from foavis.training.loading import bundled_models, load, read_checkpoint, save_checkpoint
from foavis.training.runs import Run, stored_run

RUNS = bundled("data/runs")
DATASETS = ("digits", "digits_seg", "imagenette", "camvid", "cmnist", "imagenet", "voc")
MODELS: dict[str, dict[str, Any]] = {name: {"dataset": name} for name in DATASETS}  # and `gaze`
MODELS["imagenet_large"] = {"recipe": "imagenet-laptop-large"}


def folder_name(name: str, config: Config) -> str:
    """The run's name. `load` knows a bundled model by its first word."""
    return name + config.name.removeprefix(config.dataset)


def slim(config: Config, folder: Path) -> Run:
    whole, run = stored_run(config), Run(folder)
    content = read_checkpoint(whole.folder / "last.pt")
    save_checkpoint(folder / "last.pt", load(whole.folder).half(), content["config"], content["step"])
    for name in ("config.json", "log.csv"):
        shutil.copy(whole.folder / name, folder)
    origin = whole.read("provenance.json")
    del origin["data"]["place"]
    run.write("provenance.json", origin | {"init": origin["init"] and Path(origin["init"]).parent.name})

    model = load(folder)
    precision = usual_precision(model.device, config.backbone)
    scores = validate(model, open_data(config).validation, config.quirks, whole.metrics["images"], precision=precision)
    run.write("metrics.json", whole.metrics | {"score": scores.score, **asdict(scores)})
    return run


def ship_run(name: str, config: Config, runs: Path = RUNS) -> Run:
    with tempfile.TemporaryDirectory(prefix=".", dir=runs) as scratch:
        return Run(slim(config, Path(scratch, config.name)).folder.rename(runs / folder_name(name, config)))


def ship_gaze(whole: Run) -> None:
    """Its score stays as it was measured, in single precision."""
    content, folder = read_checkpoint(whole.folder / "last.pt"), RUNS / whole.folder.name
    model, no_paths = load(whole.folder).half(), {"images": None, "fixations": None}
    config = content["config"] | no_paths
    save_checkpoint(folder / "last.pt", model, config, content["step"], stimuli=content["stimuli"])
    write_json(folder / "config.json", whole.read("config.json") | no_paths)
    for name in ("inputs.json", "log.csv", "metrics.json"):
        shutil.copy(whole.folder / name, folder)


def ship(data_dir: str | None = None, output_dir: str | None = None) -> None:
    """Ship each finished run in `output_dir` whose bundled model is missing."""
    if "gaze" not in bundled_models():
        (finished,) = output_folder(output_dir).glob("runs/gaze-*/metrics.json")
        ship_gaze(Run(finished.parent))
    for name in (each for each in MODELS if each not in bundled_models()):
        config = Config(**MODELS[name], scale="laptop", data_dir=data_dir, output_dir=output_dir, device="cpu")
        if stored_run(config).finished:
            say(f"{config.name}: {ship_run(name, config).metrics['score']:.2f}")
        else:
            say(f"There is no finished run {config.name}, so foavis has no bundled model {name}.")


if __name__ == "__main__":
    ship(*sys.argv[1:])
