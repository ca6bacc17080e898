"""publish.py STUDY DATA_DIR OUTPUT_DIR: copies a shipped study's numbers to outputs/published/.

Each of the paper's notebooks shows one study, the default of its parameters. Those of this one get its tables and
figures. No photograph of a data set may be passed on, so the figures are drawn again with no data:
charts from the published numbers, and examples on the free photographs and the embedded digits.
"""

import base64
import io
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

from foavis.base.errors import InputError
from foavis.base.files import bundled, make_folder, write_text
from foavis.study.assets import assets
from foavis.study.reproducing import reproduce
from foavis.study.shipped import PUBLISHED
from foavis.study.studies import StudySettings


def lighter(picture: re.Match[str]) -> str:
    """A report's picture, small enough to commit in a notebook. Those of the findings are also kept at full size."""
    image, buffer = Image.open(io.BytesIO(base64.b64decode(picture[0]))), io.BytesIO()
    image.thumbnail((880, 4000))  # by its width, which is what a page limits
    image.save(buffer, "WEBP", quality=40, method=6)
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


def copy_numbers(settings: StudySettings, target: Path) -> None:
    records = [json.loads(path.read_bytes()) for path in settings.folder.glob("records/*.json")]
    measured = [record["entry"] for record in records if record["publishable"]]
    if len(measured) < len(assets()) - len(settings.plan.without):
        raise InputError(f"{settings.folder} is not the whole study, measured with the shipped runs on their images.")
    shutil.rmtree(target, ignore_errors=True)
    for file in ["claims.csv", *(file for entry in measured for file in entry["files"])]:
        if not file.endswith((".png", ".pdf")):
            shutil.copy(settings.folder / file, make_folder((target / file).parent))


def publish(study: str, data_dir: str | None = None, output_dir: str | None = None) -> None:
    settings = StudySettings(study=study, data_dir=data_dir, output_dir=output_dir)
    copy_numbers(settings, target := PUBLISHED / study)
    shown = [asset for asset in assets().values() if study_shown(asset.notebook) == study]
    findings = bundled("docs/findings.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as bare:
        shutil.copytree(settings.folder / "cache", Path(bare, study, "cache"))  # so that no digit is measured again
        drawn = reproduce(StudySettings(study=study, data_dir=bare, output_dir=bare, device="cpu")).parent
        for source in {asset.notebook for asset in shown}:
            keep_outputs(drawn / "notebooks" / source.name, source)
        for figure in (drawn / f"figures/{asset.id}.png" for asset in shown if asset.id.startswith("figure")):
            if f"{study}/figures/{figure.name}" in findings:
                Image.open(figure).convert("RGB").quantize(256).save(target / "figures" / figure.name, optimize=True)
            for numbers in [figure.with_suffix(".csv"), *figure.parent.glob(f"{figure.stem}-*.csv")]:
                shutil.copy(numbers, target / "figures")  # an example's are those of its free photograph


if __name__ == "__main__":
    publish(*sys.argv[1:])
