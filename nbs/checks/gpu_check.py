"""`make gpu-check`: on this device, is foavis right, does it train, how fast is it, and does it learn at full size?

It needs no Jupyter. Without --data-dir it trains on miniatures, and leaves out the last question.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import parity_cases
import torch

import foavis
from foavis.base.errors import InputError, PlainError
from foavis.base.runtime import pick_device
from foavis.data.miniatures import write_miniature
from foavis.study.benchmark import BenchmarkSettings, benchmark


class Stopped(Exception):
    pass


def trainer_for(dataset, **settings):
    shared = {"scale": OPTIONS.scale, "device": OPTIONS.device, "init": "scratch", "download": False}
    return foavis.Trainer(foavis.Config(**shared | PLACES | settings, dataset=dataset))


def noise_batch(trainer, count):
    task, device = trainer.model.task, trainer.model.device
    shape = (count,) if task.kind == "classification" else (count, task.size, task.size)
    return torch.randn(count, task.channels, task.size, task.size, device=device), torch.randint(
        task.classes, shape, device=device
    )


def right():
    exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    cases = parity_cases.CASES if PAPER else parity_cases.CASES[::20]
    with exact, DEVICE:
        faults = parity_cases.all_faults(cases=cases)
    assert not faults, faults
    print(f"{len(cases)} parity cases pass in float32.")
    for dataset in ("imagenet", "ade20k"):
        trainer = trainer_for(dataset, precision="bfloat16", compile=True)
        measured = trainer.step(*noise_batch(trainer, 2))
        assert measured["gradient_norm"] > 0 and measured["task_loss"] < 3 * math.log(trainer.model.task.classes), (
            measured
        )
        print(f"{dataset}: a compiled step in bfloat16 has the loss {measured['task_loss']:.2f}.")


def trains():
    steps = 200 if PAPER else 8

    def stop(step):
        if step == steps // 2 + 1:
            raise Stopped

    for dataset in ("digits", "cmnist", "coco"):
        settings = {"max_steps": steps, "checkpoint_every": steps // 2}
        settings |= {"scale": "laptop"} if PAPER and dataset == "digits" else {}
        with suppress(Stopped):
            trainer_for(dataset, **settings).fit(stop)
        trainer, taken = trainer_for(dataset, **settings), []
        run = trainer.fit(taken.append)
        assert taken == list(range(steps // 2 + 1, steps + 1)), taken

        images, path = trainer.data.validation.sample(2)[0], torch.zeros(2, 1, 2)
        with torch.no_grad():
            here = trainer.model.eval()(images.to(DEVICE), fixations=path.to(DEVICE)).logits.cpu()
            torch.testing.assert_close(
                foavis.load(run.folder)(images, fixations=path).logits, here, atol=0.05, rtol=0.05
            )
        first, last = run.log["task_loss"].iloc[[0, -1]]
        print(f"{dataset}: resumed, and loaded on the CPU. In {steps} steps the loss went {first:.2f} to {last:.2f}.")


def fast():
    for dataset in ("cmnist", "imagenet", "ade20k") if PAPER else ("ade20k",):
        dense = PAPER and dataset == "ade20k"
        settings = {"scale": OPTIONS.scale, "device": OPTIONS.device, "data_dir": PLACES["data_dir"]}
        try:
            found = benchmark(
                BenchmarkSettings(
                    dataset=dataset, repeats=3, compile=PAPER, memory=dense, output_dir=PLACES["output_dir"], **settings
                )
            )
        except InputError as error:
            print(f"{dataset} was not timed: {error}")
        else:
            print(json.dumps(found))


def learns():
    if PAPER and not OPTIONS.data_dir:
        print("Left out: it needs MNIST and EMNIST in DATA_DIR.")
        return
    short = {"steps": 3000 if PAPER else 8, "schedule": "trapezoid", "lr": 1e-3, "beta1": 0.9, "easy_start": 0.2}
    start = time.perf_counter()
    trainer = trainer_for("cmnist", **short, initialisation="calibrated")
    score, minutes = trainer.fit().metrics["score"], (time.perf_counter() - start) / 60
    print(f"cmnist, {OPTIONS.scale} scale: {score:.1f}% after {minutes:.1f} min, with {trainer.data.describe()}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (right, trains, fast, learns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--scale", default="paper", choices=["paper", "smoke"])
    parser.add_argument("--data-dir", help="a folder with real cmnist and coco data")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    OPTIONS = parser.parse_args()
    PAPER = OPTIONS.scale == "paper"
    try:
        DEVICE = pick_device(OPTIONS.device)
        with tempfile.TemporaryDirectory() as scratch:
            PLACES = {"data_dir": OPTIONS.data_dir or scratch, "output_dir": scratch}
            for name in ("cmnist", "coco"):
                write_miniature(name, Path(scratch))
            for name in OPTIONS.only:
                print(f"== {name}", flush=True)
                parts[name]()
    except PlainError as error:
        sys.exit(str(error))
    print(f"gpu-check passed on {DEVICE}, at {OPTIONS.scale} scale.")
