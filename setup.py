"""Copies what the installed package needs from data/ and nbs/ into the wheel. MANIFEST.in has the list."""

import json
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


def without_outputs(notebook: Path) -> str:
    """The paper's notebooks hold their figures, which the package does not need."""
    content = json.loads(notebook.read_bytes())
    content["cells"] = [cell | {"outputs": []} if "outputs" in cell else cell for cell in content["cells"]]
    return json.dumps(content, indent=1)


class BuildWithBundle(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # a checkout reads its own folders
            return
        bundle = Path(self.build_lib, "foavis", "_bundled")
        shutil.rmtree(bundle, ignore_errors=True)
        patterns = [word for word in Path("MANIFEST.in").read_text().split() if word != "include"]
        for source in (path for pattern in patterns for path in Path().glob(pattern)):
            (bundle / source).parent.mkdir(parents=True, exist_ok=True)
            if source.suffix == ".ipynb":
                (bundle / source).write_text(without_outputs(source))
            else:
                shutil.copyfile(source, bundle / source)


setup(cmdclass={"build_py": BuildWithBundle})
