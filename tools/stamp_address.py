"""Copies git_url from settings.ini into the notebooks that open in Colab. With --check it only compares."""

import re
import sys
from configparser import ConfigParser
from pathlib import Path

IN_COLAB = ("nbs/index.ipynb", "nbs/explore.ipynb")


def address() -> str:
    settings = ConfigParser()
    settings.read("settings.ini", "utf-8")
    return settings["DEFAULT"]["git_url"].rstrip("/").removesuffix(".git")


def main() -> None:
    if not re.fullmatch(r"[\w:/.@~+-]*", url := address()):
        sys.exit(f"git_url in settings.ini is no address: {url}")
    for notebook in map(Path, IN_COLAB):
        text = notebook.read_text("utf-8")
        stamped = re.sub(r'(?<="REPOSITORY = \\")[^\\]*', url, text)
        if stamped != text and "--check" in sys.argv:
            sys.exit(f"{notebook} does not have the git_url of settings.ini: run make export.")
        if stamped != text:
            notebook.write_text(stamped, "utf-8")


if __name__ == "__main__":
    main()
