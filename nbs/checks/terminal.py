"""Runs commands as a user's shell would."""

import os
import pty
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "IN_TEST"}
ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def type_in(command, folder, succeeds=True, **variables):
    """What a command shows in a terminal. Fails unless it ends as expected."""
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(command, shell=True, cwd=folder, env=ENVIRONMENT | variables, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", shown.decode(errors="replace"))
    assert (process.returncode == 0) == succeeds, f"{command} ended with {process.returncode}:\n{text[-3000:]}"
    return text


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)


def stop_when(command, folder, condition, stop, meanwhile=lambda: None, stderr=subprocess.DEVNULL, seconds=180):
    """Sends a command a signal once `condition` holds. Returns how many processes it had started, and those left."""
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit deafness
    process = subprocess.Popen(shlex.split(command), cwd=folder, env=ENVIRONMENT, stderr=stderr, preexec_fn=hear_ctrl_c)
    try:
        wait_until(condition, seconds)
        meanwhile()
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        process.wait(60)
    _, alive = psutil.wait_procs(family, timeout=15)
    left = [each for each in alive if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    for each in left:
        each.kill()
    return len(family), left


@contextmanager
def offline():
    """Variables that send all web requests to a port of our own. Fails if one arrives."""
    with socket.create_server(("127.0.0.1", 0)) as trap:
        proxy = f"http://127.0.0.1:{trap.getsockname()[1]}"
        names = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}
        yield names | {name.upper(): value for name, value in names.items()}
        assert not select.select([trap], [], [], 0)[0], "something tried to reach the network"
