"""ship.py DATA_DIR OUTPUT_DIR: turns finished runs into the slim ones of data/runs/.

The weights are rounded to half precision, and then scored again, so that each published number is that of the file.
The optimiser's state and the paths of the machine are left behind. An ablation is measured in every way that a table
or a figure asks for, and its weights are dropped. So it is with the study `real`, whose first seed keeps its weights.
That takes hours, and goes on where it stopped.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from foavis.base.files import make_folder, output_folder, write_json, write_text
from foavis.base.runtime import say
from foavis.data.augmentation import Photographs
from foavis.data.catalogue import open_data
from foavis.data.examples import SPLITS
from foavis.data.sources import DataSettings
from foavis.scoring.passes import Scores, validate
from foavis.scoring.reported import NATURAL
from foavis.study.gradients import bursts, gradient_ratios, jacobians, kept_steps
from foavis.study.inputs import OpenStudy, StudyRun, find_run
from foavis.study.measurements import own_rollout, rival_choices, sampled_rollout, scored_rollout
from foavis.study.shipped import FINGERPRINTS, RUNS, shipped_run
from foavis.study.studies import PaperSettings, Role
from foavis.training.config import Config
from foavis.training.hardware import usual_precision
from foavis.training.loading import bundled_models, load, read_checkpoint, save_checkpoint
from foavis.training.runs import Run, stored_run


def rescore(config: Config, run: Run, whole: Run) -> Scores:
    model = load(run.folder)
    precision = usual_precision(model.device, config.scale, model.task.kind, config.backbone)
    return validate(model, open_data(config).validation, config.quirks, whole.metrics["images"], precision=precision)


Scorer = Callable[[Config, Run, Run], Scores]


def slim(config: Config, folder: Path, scorer: Scorer) -> Run:
    whole, run = stored_run(config), Run(folder)
    for path in [whole.folder / "last.pt", *whole.folder.glob("checkpoints/*.pt")]:
        content = read_checkpoint(path)
        save_checkpoint(folder / path.relative_to(whole.folder), load(path).half(), content["config"], content["step"])
    for name in ("config.json", "log.csv"):
        shutil.copy(whole.folder / name, folder)
    origin = whole.read("provenance.json")
    del origin["data"]["place"]
    run.write("provenance.json", origin | {"init": origin["init"] and Path(origin["init"]).parent.name})
    scores = scorer(config, run, whole)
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
    config: Config,
    runs: Path = RUNS,
    ablation: tuple[PaperSettings, Role] | None = None,
    weights: bool = True,
    scorer: Scorer = rescore,
) -> Run:
    with tempfile.TemporaryDirectory(prefix=".", dir=runs) as scratch:
        run = slim(config, Path(scratch, config.name), scorer)
        if ablation:
            survey(OpenStudy(ablation[0], shipping=True), StudyRun(ablation[1], config.dataset, run.folder / "last.pt"))
        if ablation or not weights:
            (run.folder / "last.pt").unlink()
        shutil.rmtree(run.folder / "checkpoints")
        return Run(run.folder.rename(runs / config.name))


def ship_real(study: OpenStudy, role: Role) -> Run:
    """A pretrained model's scores are those of its first measurement, which spares it a pass."""

    def measured(config: Config, run: Run, whole: Run) -> Scores:
        own = own_rollout(study, StudyRun(role, config.dataset, run.folder / "last.pt"))
        names = [name for name in whole.metrics["by_glimpse"] if name in own]
        by_glimpse = {name: own[name][0, :4].astype(float).round(4).tolist() for name in names}
        return Scores(len(own["paths"]), whole.metrics["metric"], by_glimpse)

    scorer = measured if role.part in NATURAL else rescore
    return ship_run(study.settings.config(role), make_folder(RUNS / "real"), scorer=scorer)


MAIN = {"learned": "own random", "random": "own from_learned random_again"}
RIVALS = "random_again triangle fixed map_ior"
POOLED = "own random random_again triangle quadrant map map_ior map_ior_12.5 memory_relu_ior_12.5 memory_abs_ior_12.5"


def measure_real(study: OpenStudy, role: Role) -> None:
    """All that the tables and figures ask of a model, as far as the runs that it follows are there."""
    if role.kind == "passive" or not (run := find_run(study, *role)):
        return
    for policy in MAIN[role.kind].split():
        scored_rollout(study, run, policy)
    if role.kind == "learned":
        sampled_rollout(study, run)
        sampled_rollout(study, run, control="untrained head")
    if role.part not in NATURAL:
        return
    for policy in [*POOLED.split(), *(f"{part}_policy" for part in NATURAL)]:
        scored_rollout(study, run, policy, pooled=True)
    if role.kind == "learned":
        for policy in RIVALS.split():
            scored_rollout(study, run, policy)
        for part in NATURAL * (role.seed == 1):
            sampled_rollout(study, run, part)
        rival_choices(study, run)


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


def list_images(data_dir: str | None) -> None:
    """A data set that has shipped runs keeps the list of the images that they had."""
    table, marks = pd.read_csv(RUNS / "images.csv"), json.loads(FINGERPRINTS.read_bytes())
    for name in [name for name in marks if not any(RUNS.rglob(f"{name}-*"))]:
        data = open_data(DataSettings(dataset=name, data_dir=data_dir, download=False))
        marks[name] = data.validation.fingerprint()
        splits = SPLITS if isinstance(data.training, Photographs) else ()
        files = [(split, Path(path)) for split in splits for path in getattr(data, split).paths()]
        rows = [(name, split, path.name, path.stat().st_size) for split, path in files]
        table = pd.concat([table[table["dataset"] != name], pd.DataFrame(rows, columns=table.columns)])
    write_json(FINGERPRINTS, marks)
    write_text(RUNS / "images.csv", table.to_csv(index=False))


def ship(data_dir: str | None = None, output_dir: str | None = None) -> None:
    """Ship each finished run in `output_dir` that `data/runs/` lacks, and list the photographs."""
    settings = PaperSettings(study="laptop", data_dir=data_dir, output_dir=output_dir, device="cpu")
    if "gaze" not in bundled_models():
        (finished,) = output_folder(output_dir).glob("runs/gaze-*/metrics.json")
        ship_gaze(Run(finished.parent))
    list_images(data_dir)
    for role in settings.plan.roles():
        if stored_run(config := settings.config(role)).finished and not shipped_run(config):
            run = ship_run(config, ablation=(settings, role) if config.variant != "default" else None)
            say(f"{config.name}: {run.metrics['score']:.2f}")
    for config in beside_the_study(data_dir=data_dir, output_dir=output_dir, device="cpu"):
        if stored_run(config).finished and not shipped_run(config):
            run = ship_run(config, weights=(config.policy, config.seed) == ("learned", 1))  # `load` knows those by name
            say(f"{config.name}: {run.metrics['score']:.2f}")
    real = OpenStudy(PaperSettings(study="real", data_dir=data_dir, output_dir=output_dir, device="cpu"), shipping=True)
    for role in real.plan.roles():
        if stored_run(config := real.settings.config(role)).finished and not shipped_run(config):
            say(f"{config.name}: {ship_real(real, role).metrics['score']:.2f}")
    shipped = {role: each for role in real.plan.roles() if (each := shipped_run(real.settings.config(role)))}
    for role in shipped:
        measure_real(real, role)
    if real.needs or len(shipped) < len(real.plan.roles()):
        return  # something is still to be measured, which takes the weights
    for role, run in shipped.items():
        if role.seed > 1:
            (run.folder / "last.pt").unlink(missing_ok=True)


if __name__ == "__main__":
    ship(*sys.argv[1:])
