"""Our side of each case in data/parity, on PyTorch's default device."""

import json
from functools import lru_cache
from random import Random
from types import SimpleNamespace

import numpy as np
import torch
from parity_inputs import LAYOUTS, RECIPES, authors_weights, image, label_map, noise, prediction, unit

from foavis.architecture import Architecture
from foavis.base.files import bundled
from foavis.data import cmnist
from foavis.data.sources import ADE20K, CMNIST, COCO, IMAGENET
from foavis.foveation import LogPolarSensor
from foavis.heads import enlarge
from foavis.heuristics import named_policy
from foavis.objective import Method, Objective
from foavis.passive import build_model
from foavis.policy import State, entropy
from foavis.scoring.metrics import class_counts, scores_from
from foavis.speed.layers import LookupSensor, tune
from foavis.speed.segmentation import class_map, fast_summed_losses

SUITE = json.loads(bundled("data/parity/cases.json").read_text())
EXPECTED = np.load(bundled("data/parity/reference.npz"))
TASKS = {"cmnist": CMNIST, "imagenet": IMAGENET, "ade20k": ADE20K, "coco_stuff": COCO}


@lru_cache(maxsize=2)
def model_of(layout, fast, stop_gradient=True):
    layers = 1 if "one_layer" in layout else 0 if "small" in layout else 3
    policy = "passive" if "passive" in layout else "learned"
    architecture = Architecture(
        TASKS[LAYOUTS[layout]["dataset"]], policy=policy, policy_layers=layers, stop_gradient=stop_gradient
    )
    model = build_model(architecture).eval()
    model.load_state_dict(authors_weights(layout))
    return tune(model) if fast else model


def images_of(case, task):
    return torch.stack([image(name, task.channels, task.size) for name in case["images"]])


def label_maps(names, size, task):
    return torch.stack([label_map(name, size, task.classes, task.ignore_label) for name in names])


def hidden_of(case):
    return 0.25 * image(case["state"], 128, 64)[None]


def recipe(case):
    return {"value": RECIPES[case["function"]](*case["args"])}


def glimpse(case):
    images = image(case["image"], case["channels"], case["size"])[None]
    return {"glimpse": LogPolarSensor(case["size"], 64, 64).glimpse(images, torch.tensor([case["fixation"]]))}


def backproject(case):
    features = image(case["features"], 1, 64)[None]
    sensor = LookupSensor if case["fast"] else LogPolarSensor
    return {"features": sensor(case["size"], 64, 64).backproject(features, torch.tensor([case["fixation"]]))}


def backbone(case):
    model, outputs = model_of(case["layout"], case["fast"]), {}
    hooks = [
        part.register_forward_hook(lambda _part, _inputs, output, name=name: outputs.update({name: output}))
        for name, part in model.backbone.named_children()
    ]
    outputs["features"] = model.backbone(image(case["input"], model.task.channels, 64)[None])
    for hook in hooks:
        hook.remove()
    return outputs


def memory(case):
    shape = (1, 128, 64, 64)
    state = noise(case["h"], shape), noise(case["c"], shape, -2, 2)
    return dict(
        zip(
            "hc",
            model_of(case["layout"], case["fast"]).memory.update(state, noise(case["x"], shape, 0, 2)),
            strict=True,
        )
    )


def policy(case):
    decision = model_of(case["layout"], case["fast"]).policy_head.choose(
        State(None, None, (hidden_of(case),)), sample=False
    )
    return vars(decision) | {"entropy": entropy(decision.logits)}


def classification_head(case):
    return {"logits": model_of(case["layout"], case["fast"]).task_head(hidden_of(case))}


def segmentation_head(case):
    grid = model_of(case["layout"], case["fast"]).task_head(hidden_of(case))
    return {"grid_logits": grid, "logits": enlarge(grid, 512), "logits_nearest": enlarge(grid, 512, smooth=False)}


def passive(case):
    model = model_of(case["layout"], case["fast"])
    images, outputs = images_of(case, model.task), {}
    with model.backbone.register_forward_hook(
        lambda _, seen, features: outputs.update(resized=seen[0], features=features)
    ):
        logits = model(images).logits[:, 0]
    return outputs | {"logits": logits if logits.ndim == 2 else enlarge(logits, 512)}


def heuristic(case):
    model, radius = model_of(case["layout"], case["fast"]), case.get("ior_radius")
    name = case["policy"] + (f"_ior_{50 * radius}" if radius else "")
    policy, scores = named_policy(name, case["steps"], model.task_head, None), []

    def choose(state, sample):
        if radius is not None:
            scores.append(policy.scores(state))
        return policy.choose(state, sample)

    trace = model(images_of(case, model.task), case["steps"], SimpleNamespace(choose=choose))
    outputs = {"fixations": trace.fixations, "scores": torch.stack(scores, 1) if scores else None}
    if model.task.kind == "classification":
        return outputs | {"class_logits": trace.logits}
    return outputs | {"seg_logits": enlarge(trace.logits[:, -1], 512)}


def rollout(case):
    """The reference also has the policy map after the last glimpse, which we ask the policy head for."""
    if case["policy"] not in ("given", "argmax"):
        return heuristic(case)
    model, hidden = model_of(case["layout"], case["fast"]), []
    given = torch.tensor(case["fixations"]) if case["policy"] == "given" else None
    with model.task_head.register_forward_pre_hook(lambda _, inputs: hidden.append(inputs[0])):
        trace = model(images_of(case, model.task), case["steps"], fixations=given)
    maps = torch.cat([trace.policy_logits, model.policy_head(hidden[-1])[:, None]], dim=1)
    outputs = {
        "fixations": trace.fixations,
        "memory": torch.stack(hidden, 1),
        "policy_logits": maps,
        "policy_entropy": entropy(maps),
    }
    if model.task.kind == "classification":
        return outputs | {"class_logits": trace.logits}
    steps = trace.logits.unbind(1)
    classes = torch.stack([class_map(z, 512) if case["fast"] else enlarge(z, 512).max(1).indices for z in steps], dim=1)
    return outputs | {
        "grid_logits": trace.logits,
        "seg_logits": enlarge(trace.logits[:, -1], 512),
        "seg_classes": classes,
    }


def objective_of(case, *arguments):
    objective = Objective(*arguments)
    objective.summed = fast_summed_losses if case["fast"] else objective.summed
    return objective


def one_call(case, objective, name):
    task, shape = objective.task, (case["batch"], case["steps"])
    log_probs = noise(f"{name}/log_probs", shape, -9, -1).requires_grad_()
    if task.kind == "classification":
        logits = noise(f"{name}/logits", (*shape, task.classes), -4, 4)
        labels = torch.tensor(task.classes * unit(f"{name}/labels", shape[:1])).long()
    else:
        logits = noise(f"{name}/logits", (*shape, task.classes, 4, 4), -4, 4)
        labels = label_maps([f"{name}/labels/{b}" for b in range(case["batch"])], 32, task)
    trace = SimpleNamespace(
        fixations=torch.zeros(*shape, 2),
        logits=logits,
        log_probs=log_probs[:, :-1] if case["options"]["policy_term"] else None,
        entropies=noise(f"{name}/entropies", shape, 4, 8)[:, :-1],
    )
    losses = objective(trace, None, labels)
    outputs = {"total": losses.total, "task": losses.task, "policy": losses.policy}
    if trace.log_probs is not None:
        outputs["grad_log_probs"] = torch.autograd.grad(losses.total, log_probs)[0]
    return outputs | {key: torch.tensor(value) for key, value in objective.state.items()}


@torch.enable_grad()
def loss(case):
    options = {key: case["options"][key] for key in ("reward", "scaling", "baseline", "entropy_target")}
    objective = objective_of(case, TASKS[case["dataset"]], Method(case["options"]["weight"], **options))
    calls = [one_call(case, objective, f"{case['name']}/{call}") for call in range(case["calls"])]
    return {key: torch.stack([outputs[key] for outputs in calls]) for key in calls[0]}


def placements(case):
    letters, corners = zip(
        *(cmnist.placements(Random(index), case["letters"]) for index in case["indices"]), strict=True
    )
    return {"letter_indices": letters, "xy": corners}


@torch.enable_grad()
def train_step(case):
    model = model_of(case["layout"], case["fast"], case["stop_grad"])
    task = model.task
    labels = (
        torch.tensor(case["labels"]) if task.kind == "classification" else label_maps(case["labels"], task.size, task)
    )
    trace = model(images_of(case, task), fixations=torch.tensor(case["fixations"]))
    losses = objective_of(case, task)(trace, None, labels)
    names, weights = zip(*model.named_parameters(), strict=True)
    gradients = dict(zip(names, torch.autograd.grad(losses.total, weights), strict=True))
    return vars(losses) | {
        "total": losses.total,
        "log_probs": trace.log_probs,
        "grad_norms": torch.stack([gradients[name].norm() for name in case["parameters"]]),
        "total_grad_norm": torch.stack([gradient.norm() for gradient in gradients.values()]).norm(),
        "grad_memory_bias": gradients["memory.conv.bias"],
    }


def metrics(case):
    task = TASKS[case["dataset"]]
    labels = label_maps(case["labels"], case["size"], task)
    answers = torch.stack(
        [prediction(name, truth, task.classes) for name, truth in zip(case["predictions"], labels, strict=True)]
    )
    intersection, true, answered = counts = class_counts(answers, labels, task).cpu()
    scores, union = scores_from(counts, task), true + answered - intersection
    fractions = {"miou": scores["miou_published"] / 100, "pixel_accuracy": scores["pixel_accuracy"] / 100}
    return fractions | {
        "classes_counted": (union > 0).sum(),
        "pixels_counted": true.sum(),
        "intersection": intersection,
        "union": union,
    }


KINDS = {
    kind.__name__: kind
    for kind in (
        recipe,
        glimpse,
        backproject,
        backbone,
        memory,
        policy,
        classification_head,
        segmentation_head,
        passive,
        rollout,
        loss,
        train_step,
        metrics,
        placements,
    )
}


def agrees(ours, expected, rule):
    if "min_agreement" in rule:
        return (ours == expected).mean() >= rule["min_agreement"]
    if "relative_l2" in rule:
        return np.linalg.norm(ours - expected) <= rule["relative_l2"] * np.linalg.norm(expected)
    return np.allclose(ours, expected, rtol=rule["rtol"], atol=rule["atol"])


def faults(case, outputs):
    """Large outputs are stored at a stride, with four statistics of the whole tensor."""
    for name, about in case["outputs"].items():
        ours, rule = torch.as_tensor(outputs[name]).detach().cpu(), SUITE["tolerances"][about["tolerance"]]
        flat = ours.reshape(-1)
        if list(ours.shape) != about["shape"]:
            yield f"{case['name']}/{name}: shape {tuple(ours.shape)}"
        elif not agrees(
            flat[:: about["stride"]].double().numpy(), EXPECTED[f"{case['name']}/{name}"].reshape(-1), rule
        ):
            yield f"{case['name']}/{name}: values"
        elif "stats" in about:
            whole = flat.double()
            if not agrees(
                np.array([whole.mean(), whole.square().mean().sqrt(), whole.min(), whole.max()]), about["stats"], rule
            ):
                yield f"{case['name']}/{name}: statistics"


CASES = sorted(SUITE["cases"], key=lambda case: case.get("layout", ""))


@torch.no_grad()
def all_faults(fast=True, cases=CASES):
    """With the fast forms of speed/, or with the plain ones."""
    return [fault for case in cases for fault in faults(case, KINDS[case["kind"]](case | {"fast": fast}))]
