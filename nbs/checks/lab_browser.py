"""A JupyterLab of our own on loopback, and Chromium to drive it."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from terminal import ENVIRONMENT, wait_until

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic".split()


@contextmanager
def browser_page(width=1500, height=1650):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "This check needs Chromium on the PATH, or its path in CHROMIUM."
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=QUIET).new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def jupyterlab(folder, make=False, **variables):
    """Yields a function from a notebook in `folder` to its address. With `make`, it is started by `make lab`."""
    token, private = secrets.token_hex(), Path(folder, ".jupyter")
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    places = {f"JUPYTER_{name}_DIR": str(private / name) for name in ("RUNTIME", "CONFIG")}
    server = subprocess.Popen(
        ["make", "lab", "VENV=", f"LAB_OPTIONS={' '.join(options)}"]
        if make
        else [sys.executable, "-m", "jupyterlab", *options],
        cwd=folder,
        env=ENVIRONMENT | places | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_until(lambda: list(private.glob("RUNTIME/jpserver-*-open.html")))
        root = json.loads(next(private.glob("RUNTIME/jpserver-*.json")).read_text())["url"]
        yield lambda notebook: f"{root}lab/tree/{notebook}?reset&token={token}"
    finally:
        family = psutil.Process(server.pid).children(recursive=True)
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(60)
        psutil.wait_procs(family, timeout=15)


def run_all(page, address):
    """Opens a notebook, runs all its cells, and fails if one of them does."""
    page.goto(address)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
    cells = page.evaluate("jupyterapp.shell.currentWidget.content.model.toJSON().cells")
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    errors = [output["evalue"] for cell in code for output in cell["outputs"] if output["output_type"] == "error"]
    assert not errors and all(cell["execution_count"] for cell in code), errors
