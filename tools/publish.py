"""publish.py OUTPUT_DIR: copies the laptop study's numbers to outputs/published/, and into the paper's notebooks.

No photograph of a data set may be passed on. So the published figures are drawn again from the study's numbers, with an
empty data folder. What cannot be drawn so is left out, and its cell in the notebook says why.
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
from foavis.base.files import make_folder, write_text
from foavis.study.assets import assets
from foavis.study.reproducing import reproduce
from foavis.study.shipped import PUBLISHED
from foavis.study.studies import StudySettings

LEFT_OUT = (
    "<p><em>The photographs of this figure may not be passed on. With the data, the notebook draws them.</em></p>"
)


def lighter(picture: re.Match[str]) -> str:
    """A report's picture, small enough to commit in a notebook. The published figures keep their full size."""
    image, buffer = Image.open(io.BytesIO(base64.b64decode(picture[0]))), io.BytesIO()
    image.thumbnail((1100, 1100))
    image.save(buffer, "WEBP", quality=50, method=6)
    return base64.b64encode(buffer.getvalue()).decode()


def keep_outputs(executed: Path, source: Path) -> None:
    """Give each cell of a source notebook the table or figure that it showed."""
    notebook, results = json.loads(source.read_bytes()), {}
    for cell in json.loads(executed.read_bytes())["cells"]:
        for output in (each for each in cell.get("outputs", []) if "text/html" in each.get("data", {})):
            html = re.sub(
                r"<p>This is \w+\. It needs:.*?</pre>", LEFT_OUT, "".join(output["data"]["text/html"]), flags=re.S
            )
            html = re.sub(r"(?<=image/webp;base64,)[\w+/=]+", lighter, html)
            results["".join(cell["source"])] = [
                {"data": {"text/html": [html]}, "metadata": {}, "output_type": "display_data"}
            ]
    for cell in (each for each in notebook["cells"] if each["cell_type"] == "code"):
        cell["outputs"] = results.get("".join(cell["source"]), [])
    write_text(source, json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


def publish(output_dir: str | None = None) -> None:
    settings, target = StudySettings(study="laptop", output_dir=output_dir), PUBLISHED / "laptop"
    study = settings.folder
    records = [json.loads(path.read_bytes()) for path in study.glob("records/*.json")]
    measured = [record["entry"] for record in records if record["publishable"]]
    if len(measured) < len(assets()):
        raise InputError(f"{study} is not the whole study, measured with the shipped runs on their own images.")
    shutil.rmtree(target, ignore_errors=True)
    for file in ["claims.csv", *(file for entry in measured for file in entry["files"])]:
        if not file.endswith((".png", ".pdf")):
            shutil.copy(study / file, make_folder((target / file).parent))

    with tempfile.TemporaryDirectory() as empty:
        shutil.copytree(study / "cache", Path(empty, "laptop/cache"))  # so that the digits are not measured again
        drawn = reproduce(StudySettings(study="laptop", data_dir=empty, output_dir=empty, device="cpu")).parent
        for figure in drawn.glob("figures/*.png"):
            Image.open(figure).convert("RGB").quantize(256).save(target / "figures" / figure.name, optimize=True)
        for source in {asset.notebook for asset in assets().values()}:
            keep_outputs(drawn / "notebooks" / source.name, source)


if __name__ == "__main__":
    publish(*sys.argv[1:])
