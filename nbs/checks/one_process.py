"""one_process.py FILE: under torchrun, saves what `measure` gives, to compare with one process."""

import atexit
import sys

import psutil
import torch

import foavis
from foavis.base.runtime import Processes, seeded
from foavis.data.digits import Digits
from foavis.scoring.passes import validate

CASES = {
    "classification": {"dataset": "digits", "variant": "no_stopgrad_entropy"},
    "groups that span processes": {"dataset": "digits", "reward_group": 4, "batch_size": 12},
    "running baseline": {"dataset": "digits", "scaling": "abs_mean", "baseline": "running_mean"},
    "segmentation": {"dataset": "ade20k"},
    "published quirks": {"dataset": "coco", "quirks": "published", "variant": "no_stopgrad"},
    "accumulated too": {"dataset": "ade20k", "micro_batch": 3},
    "random, uneven shares": {"dataset": "ade20k", "policy": "random", "batch_size": 5},
    "passive": {"dataset": "ade20k", "policy": "passive"},
}


def gradient(settings):
    """That of the second step, when the policy map is no longer flat."""
    config = foavis.Config(**{"scale": "smoke", "device": "cpu", "batch_size": 16, "clip": 0, "lr": 1e-7} | settings)
    trainer = foavis.Trainer(config)
    task, count = trainer.model.task, config.batch_size
    with seeded(0):
        images = torch.randn(count, task.channels, task.size, task.size)
        labels = torch.randint(10, (count,) if task.kind == "classification" else (count, task.size, task.size))
    if task.kind == "segmentation":
        labels[: count // 2, 3:] = task.ignore_label  # so the first process has few labelled pixels
    mine = list(Processes.current().share(count))
    for _ in range(2):
        measured = trainer.step(images[mine], labels[mine])
    parts = {
        name: [weight.grad.flatten() for weight in part.parameters()] for name, part in trainer.model.named_children()
    }
    return {name: torch.cat(grads) for name, grads in parts.items() if grads}, measured


def measure():
    gradients = {name: gradient(settings) for name, settings in CASES.items()}
    model, data = foavis.load("digits"), Digits("validation")
    return gradients, [vars(validate(model, data, limit=images, policy="random")) for images in (1, 37)]


def gloo_threads():
    return sum("gloo" in psutil.Process(thread.id).name() for thread in psutil.Process().threads())


if __name__ == "__main__":
    atexit.register(lambda: print(f"{gloo_threads()} threads of gloo are left"))
    results = measure()
    (kept := foavis.Trainer(foavis.Config(scale="smoke", device="cpu", steps=2, output_dir="kept"))).fit()
    assert gloo_threads()
    assert Processes.current().size == 2
    if Processes.current().leads:
        torch.save(results, sys.argv[1])
