"""ship.py DATA_DIR OUTPUT_DIR: turns finished runs into the slim ones of data/runs/.

The weights are rounded to half precision, and then scored again, so that each published number is that of the file.
The optimiser's state and the paths of the machine are left behind. An ablation is measured in every way that a table
or a figure asks for, and its weights are dropped.
"""

import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from foavis.base.files import output_folder, write_json, write_text
from foavis.base.runtime import say
from foavis.data.catalogue import open_data
from foavis.data.examples import SPLITS
from foavis.data.sources import DataSettings
from foavis.evaluation.passes import validate
from foavis.evaluation.reported import NATURAL
from foavis.study.gradients import bursts, gradient_ratios, jacobians, kept_steps
from foavis.study.inputs import OpenStudy, StudyRun
from foavis.study.measurements import own_rollout, scored_rollout
from foavis.study.shipped import FINGERPRINTS, RUNS, shipped_run
from foavis.study.studies import PaperSettings, Role
from foavis.training.checkpoints import read_checkpoint, save_checkpoint
from foavis.training.config import Config
from foavis.training.hardware import usual_precision
from foavis.training.identity import stored_run
from foavis.training.loading import bundled_models, load
from foavis.training.runs import Run


def slim(config: Config, folder: Path) -> Run:
    whole, run = stored_run(config), Run(folder)
    for path in [whole.folder / "last.pt", *whole.folder.glob("checkpoints/*.pt")]:
        content = read_checkpoint(path)
        save_checkpoint(folder / path.relative_to(whole.folder), load(path).half(), content["config"], content["step"])
    for name in ("config.json", "log.csv"):
        shutil.copy(whole.folder / name, folder)
    origin = whole.read("provenance.json")
    del origin["data"]["place"]
    run.write("provenance.json", origin | {"init": origin["init"] and Path(origin["init"]).parent.name})
    model, images = load(folder), whole.metrics["images"]
    precision = usual_precision(model.device, config.scale, model.task.kind, config.backbone)
    scores = validate(model, open_data(config).validation, config.quirks, images, precision=precision)
    run.write("metrics.json", whole.metrics | {"score": scores.score, **asdict(scores), "kept": kept_steps(whole)})
    return run


def survey(study: OpenStudy, run: StudyRun) -> None:
    part, kind, seed = run.role
    own_rollout(study, run)
    if kind == "terminal_reward":
        scored_rollout(study, run, "random")
    if part == "imagenet" and kind in ("learned_reference", "learned_no_stopgrad"):
        jacobians(study, run, "early")
        jacobians(study, run, "last")
    if part in NATURAL and seed == 1 and "no_stopgrad" in kind and "lambda" not in kind:
        bursts(study, run)
        if "small_head" not in kind:
            gradient_ratios(study, run)


def ship_run(
    config: Config, runs: Path = RUNS, ablation: tuple[PaperSettings, Role] | None = None, weights: bool = True
) -> Run:
    with tempfile.TemporaryDirectory(prefix=".", dir=runs) as scratch:
        run = slim(config, Path(scratch, config.name))
        if ablation:
            survey(OpenStudy(ablation[0], shipping=True), StudyRun(ablation[1], config.dataset, run.folder / "last.pt"))
        if ablation or not weights:
            (run.folder / "last.pt").unlink()
        shutil.rmtree(run.folder / "checkpoints")
        return Run(run.folder.rename(runs / config.name))


def ship_gaze(whole: Run) -> None:
    """Its score stays as it was measured, in single precision."""
    content, folder = read_checkpoint(whole.folder / "last.pt"), RUNS / whole.folder.name
    model = load(whole.folder).half()
    save_checkpoint(folder / "last.pt", model, content["config"], content["step"], stimuli=content["stimuli"])
    for name in ("config.json", "inputs.json", "log.csv", "metrics.json"):
        shutil.copy(whole.folder / name, folder)


def beside_the_study(**places: Any) -> list[Config]:
    """The other runs behind a published figure: seven more seeds of `digits`, C-MNIST, ImageNet and Pascal VOC."""
    chosen: list[dict[str, Any]] = [{"dataset": "digits", "seed": seed} for seed in range(4, 11)]
    chosen += [{"dataset": "cmnist", "policy": policy} for policy in ("random", "passive")]
    chosen += [{"dataset": "cmnist", "seed": seed} for seed in (1, 2, 3)]
    chosen += [{"dataset": "imagenet"}, {"dataset": "voc"}]
    return [Config(scale="laptop", **each, **places) for each in chosen]


def ship(data_dir: str | None = None, output_dir: str | None = None) -> None:
    """Ship each finished run in `output_dir` that `data/runs/` lacks, and list the photographs."""
    settings, rows = PaperSettings(study="laptop", data_dir=data_dir, output_dir=output_dir, device="cpu"), []
    marks = {}
    if "gaze" not in bundled_models():
        (finished,) = output_folder(output_dir).glob("runs/gaze-*/metrics.json")
        ship_gaze(Run(finished.parent))
    for name in ("imagenette", "camvid", "imagenet", "voc"):
        data = open_data(DataSettings(dataset=name, data_dir=data_dir, download=False))
        files = [(split, Path(path)) for split in SPLITS for path in getattr(data, split).paths()]
        rows += [(name, split, path.name, path.stat().st_size) for split, path in files]
    for part in ("imagenet", "ade20k"):
        data = open_data(settings.config(Role(part, "learned", 1), download=False))
        marks[data.task.name] = data.validation.fingerprint()
    write_json(FINGERPRINTS, marks)
    write_text(
        RUNS / "images.csv", pd.DataFrame(rows, columns=["dataset", "split", "file", "bytes"]).to_csv(index=False)
    )
    for role in settings.plan.roles():
        if stored_run(config := settings.config(role)).finished and not shipped_run(config):
            run = ship_run(config, ablation=(settings, role) if config.variant != "default" else None)
            say(f"{config.name}: {run.metrics['score']:.2f}")
    for config in beside_the_study(data_dir=data_dir, output_dir=output_dir, device="cpu"):
        if stored_run(config).finished and not shipped_run(config):
            run = ship_run(config, weights=(config.policy, config.seed) == ("learned", 1))  # `load` knows those by name
            say(f"{config.name}: {run.metrics['score']:.2f}")


if __name__ == "__main__":
    ship(*sys.argv[1:])
