"""publish.py STUDY DATA_DIR OUTPUT_DIR: copies the tables of a study that was measured again to outputs/published/.

It then draws the study from those tables, as any reader would. That shows the worked examples on the free photographs,
since no photograph of a data set may be passed on. Each of the paper's notebooks shows one study, the default of its
parameters, and those of this study get the new tables and figures as their outputs.
With an empty OUTPUT_DIR, the published tables stay as they are and are only drawn again.
"""

import base64
import io
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import torch
from PIL import Image

from foavis.base.errors import InputError
from foavis.base.files import bundled, make_folder, write_text
from foavis.data.photographs import Flickr
from foavis.scoring.metrics import answers
from foavis.scoring.reported import DENSE
from foavis.study.assets import assets
from foavis.study.examples import MASKS
from foavis.study.inputs import OpenStudy, find_run, load_model, other_images, some_of
from foavis.study.runner import reproduce
from foavis.study.studies import PUBLISHED, PaperSettings, StudySettings
from foavis.study.tables import table_record, write_csv
from foavis.training.runs import Run


def lighter(picture: re.Match[str]) -> str:
    """A report's picture, small enough to commit in a notebook. Those of the findings are also kept at full size."""
    image, buffer = Image.open(io.BytesIO(base64.b64decode(picture[0]))), io.BytesIO()
    image.thumbnail((880, 4000))  # by its width, which is what a page limits
    image.save(buffer, "WEBP", quality=35, method=6)
    return base64.b64encode(buffer.getvalue()).decode()


def study_shown(notebook: Path) -> str:
    (name,) = re.findall(r'"study = \\"(\w+)', notebook.read_text("utf-8"))
    return str(name)


def keep_outputs(executed: Path, source: Path) -> None:
    """Give each cell of a source notebook the table or figure that it showed."""
    notebook, results = json.loads(source.read_bytes()), {}
    for cell in json.loads(executed.read_bytes())["cells"]:
        for output in (each for each in cell.get("outputs", []) if "text/html" in each.get("data", {})):
            if "It needs:" in (html := "".join(output["data"]["text/html"])):  # and names paths of this machine
                raise InputError(f"A table or figure of {source.name} cannot be drawn without the photographs.")
            html = re.sub(r"(?<=image/webp;base64,)[\w+/=]+", lighter, html)
            results["".join(cell["source"])] = [
                {"data": {"text/html": [html]}, "metadata": {}, "output_type": "display_data"}
            ]
    for cell in (each for each in notebook["cells"] if each["cell_type"] == "code"):
        cell["outputs"] = results.get("".join(cell["source"]), [])
    write_text(source, json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


def run_scores(runs: list[Run]) -> pd.DataFrame:
    """A row for each run, with the score that it had at the end of its training."""
    columns = ("dataset", "policy", "variant", "steps", "metric", "score", "images")
    return pd.DataFrame(
        {
            "run": run.folder.name,
            "seed": run.read("config.json")["seed"],
            **{name: run.metrics[name] for name in columns},
        }
        for run in runs
    )


def copy_tables(study: OpenStudy, target: Path) -> None:
    settings, files = study.settings, []
    for name in (name for asset in assets().values() if asset.id not in study.plan.without for name in asset.tables):
        record = None if settings.uses_shipped else table_record(study, name)
        if not record or record["needs"] or other_images(study):
            raise InputError(f"{settings.folder} is not the whole study, measured on the images that are listed.")
        files += record["files"]
    shutil.rmtree(target, ignore_errors=True)
    for file in files:
        shutil.copy(settings.folder / file, make_folder((target / file).parent))
    write_csv(target / "runs.csv", run_scores([settings.run(role) for role in study.plan.roles()]))


@torch.no_grad()
def label_photographs(study: OpenStudy) -> None:
    """The free photographs have no true masks, so the passive models label them."""
    for part in DENSE:
        model = load_model(study, some_of(find_run(study, part, "passive", data=False)))
        photographs = Flickr(model.task)
        masks = answers(model(photographs.sample(len(photographs))[0]).logits[:, 0], model.task.size)
        for row, mask in zip(photographs.rows, masks.byte().numpy(), strict=True):
            Image.fromarray(mask).save(MASKS / f"{row['name']}.png", optimize=True)


def keep_drawings(study: str, drawn: Path) -> None:
    """Keep the printed tables, the figures that the findings show, and the outputs of the paper's notebooks."""
    target, findings = PUBLISHED / study, bundled("docs/findings.md").read_text("utf-8")
    shutil.copy(drawn / "claims.csv", target)
    for table in target.glob("tables/*.csv"):
        for ending in (".md", ".tex"):
            shutil.copy(drawn / "tables" / table.with_suffix(ending).name, table.parent)
    for figure in (each for each in drawn.glob("figures/*.png") if f"{study}/figures/{each.name}" in findings):
        Image.open(figure).convert("RGB").quantize(256).save(target / "figures" / figure.name, optimize=True)
    for source in {asset.notebook for asset in assets().values() if study_shown(asset.notebook) == study}:
        keep_outputs(drawn / "notebooks" / source.name, source)


def publish(study: str, data_dir: str | None = None, output_dir: str | None = None) -> None:
    if output_dir:
        measured = OpenStudy(PaperSettings(study=study, data_dir=data_dir, output_dir=output_dir, device="cpu"))
        copy_tables(measured, PUBLISHED / study)
        if study == "real":
            label_photographs(measured)
    with tempfile.TemporaryDirectory() as bare:
        keep_drawings(study, reproduce(StudySettings(study=study, data_dir=bare, output_dir=bare, device="cpu")).parent)


if __name__ == "__main__":
    publish(*sys.argv[1:])
