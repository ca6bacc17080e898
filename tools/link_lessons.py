"""link_lessons.py [--check]: ends each lesson with links to its neighbours in the tour's tables."""

import json
import os
import re
import sys
from pathlib import Path

TOUR = Path("nbs/index.ipynb")
BACK = "← ["


def markdown(notebook: Path) -> list[str]:
    cells = json.loads(notebook.read_bytes())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]


def link(page: Path, to: Path) -> str:
    title = "The tour" if to == TOUR else markdown(to)[0].splitlines()[0].lstrip("# ")
    return f"[{title}]({Path(os.path.relpath(to, page.parent)).as_posix()})"


def main(check: bool) -> None:
    rows = "\n".join(re.findall(r"(?m)^\|.*", "\n".join(markdown(TOUR))))
    lessons = [TOUR.parent / name for name in dict.fromkeys(re.findall(r"\]\((\S+?\.ipynb)\)", rows))]
    for before, page, after in zip([TOUR, *lessons[:-1]], lessons, [*lessons[1:], TOUR], strict=True):
        footer, notebook = f"← {link(page, before)} · {link(page, after)} →", json.loads(page.read_bytes())
        if markdown(page)[-1] != footer:
            if check:
                sys.exit(f"{page} does not link to its neighbours in the tour: run make export.")
            cells = [cell for cell in notebook["cells"] if not "".join(cell["source"]).startswith(BACK)]
            notebook["cells"] = [*cells, {"cell_type": "markdown", "id": "onward", "metadata": {}, "source": [footer]}]
            page.write_text(json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main("--check" in sys.argv)
