#!/usr/bin/env python3
"""The delayed Elman network of docs/srn.md in PyTorch, on one thread.

Trains on every line of TRAIN.tsv (`source<TAB>target`), translates TEST.tsv and prints one JSON
object: sentence accuracy in percent, CPU seconds of training alone, and word steps trained.
"""

import argparse
import json
import math
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Pair = tuple[list[str], list[str]]

END = 0  # the end neuron; target words count from 1
UNKNOWN = -1  # no word, or one not seen in training
PADDING = -100  # a step after the end neuron's; the loss ignores it


def read_pairs(path: Path) -> list[Pair]:
    lines = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if line)
    return [(source.split(), target.split()) for source, target in lines]


def padded(rows: list[list[int]], length: int, fill: int) -> Tensor:
    return torch.tensor([(row + [fill] * length)[:length] for row in rows])


@dataclass
class Coder:
    """Turns sentences into tensors indexed by step, then sentence."""

    source: dict[str, int]
    target: dict[str, int]
    before: int
    width: int

    def windows(self, pairs: list[Pair], steps: int) -> Tensor:
        """The input row for each place of each window; row 0 stands for an empty place."""
        lead = [UNKNOWN] * self.before
        rows = [lead + [self.source.get(w, UNKNOWN) for w in s] for s, _ in pairs]
        words = padded(rows, steps + self.width - 1, UNKNOWN).t().unfold(0, self.width, 1)
        first_row = 1 + torch.arange(self.width) * len(self.source)
        return torch.where(words == UNKNOWN, 0, words + first_row).contiguous()

    def targets(self, pairs: list[Pair], steps: int) -> Tensor:
        rows = [[self.target.get(w, UNKNOWN) for w in t] + [END] for _, t in pairs]
        return padded(rows, steps, PADDING).t().contiguous()


class Elman(torch.autograd.Function):
    """The logistic recurrence. nn.RNN has no logistic units and is slower: it cannot do without
    an input matrix, and it records every step for autograd."""

    @staticmethod
    def forward(ctx: Any, drive: Tensor, weights: Tensor) -> Tensor:
        states = torch.cat([torch.full_like(drive[:1], 0.5), drive])
        for context, hidden in pairwise(states.unbind()):
            hidden.addmm_(context, weights).sigmoid_()
        ctx.save_for_backward(states, weights)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        states, weights = ctx.saved_tensors
        delta, back = grads[0].clone(), weights.t().contiguous()
        deltas, slopes = delta.unbind(), (states[1:] * (1 - states[1:])).unbind()
        for t in range(len(deltas) - 1, 0, -1):
            deltas[t - 1].addmm_(deltas[t].mul_(slopes[t]), back)
        deltas[0].mul_(slopes[0])
        return delta, states[:-1].flatten(0, 1).t() @ delta.flatten(0, 1)


class Network(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, spread: float) -> None:
        super().__init__()
        self.input = nn.EmbeddingBag(1 + inputs, hidden, mode="sum", padding_idx=0)
        self.context = nn.Parameter(torch.empty(hidden, hidden))
        self.bias = nn.Parameter(torch.empty(hidden))
        self.output = nn.Linear(hidden, outputs)
        for weights in self.parameters():
            nn.init.uniform_(weights, -spread, spread)

    def forward(self, windows: Tensor) -> Tensor:
        drive = self.input(windows.flatten(0, 1)).unflatten(0, windows.shape[:2]) + self.bias
        return self.output(Elman.apply(drive, self.context))


@torch.inference_mode()
def train_online(net: Network, windows: Tensor, targets: Tensor, epochs: int) -> None:
    """Truncated back-propagation after every word, written out: autograd would only slow it."""
    w_in, w_ctx, b_hid = net.input.weight.data, net.context.data, net.bias.data
    w_out, b_out = net.output.weight.data, net.output.bias.data
    w_ctx_t, w_out_t = w_ctx.t(), w_out.t()
    start, flat_spot = torch.full_like(b_hid, 0.5), torch.tensor(0.05)
    one_hot = torch.eye(len(b_out)).unbind()
    sentences = [
        [(rows[rows != 0], one_hot[y]) for rows, y in zip(places, words) if y != PADDING]
        for places, words in zip(windows.unbind(1), targets.t().tolist())
    ]
    steps = sum(map(len, sentences))
    for epoch in range(epochs):
        rate = 0.5 * (1 - epoch / epochs)
        for index in torch.randperm(len(sentences)).tolist():
            context = start
            for rows, wanted in sentences[index]:
                drive = w_in.index_select(0, rows).sum(0).add_(b_hid)
                h = drive.addmv_(w_ctx_t, context).sigmoid_()
                y = torch.addmv(b_out, w_out, h).sigmoid_()
                d_out = (wanted - y).mul_((y + flat_spot).addcmul_(y, y, value=-1))
                d_hid = w_out_t.mv(d_out).mul_((h + flat_spot).addcmul_(h, h, value=-1))
                w_out.addr_(d_out, h, alpha=rate)
                b_out.add_(d_out, alpha=rate)
                w_ctx.addr_(context, d_hid, alpha=rate)
                b_hid.add_(d_hid, alpha=rate)
                w_in.index_add_(0, rows, d_hid.expand(len(rows), -1), alpha=rate)
                context = h
        for weights in (w_in, w_ctx, b_hid, w_out, b_out):
            weights.mul_(math.exp(-2e-6 * rate * steps))


def train_adam(net: Network, windows: Tensor, targets: Tensor, epochs: int, batch: int) -> None:
    """Batches, full back-propagation through time, smoothed cross-entropy, AdamW."""
    weights = list(net.parameters())
    adam = torch.optim.AdamW(weights, betas=(0.8, 0.95), weight_decay=0.05, fused=True)
    lengths = (targets != PADDING).sum(0)
    batches = [b for _ in range(epochs) for b in torch.randperm(len(lengths)).split(batch)]
    for done, chosen in enumerate(batches):
        rate = adam.param_groups[0]["lr"] = 0.03 * (1 - done / len(batches))
        steps = int(lengths[chosen].max())
        scores = net(windows[:steps].index_select(1, chosen)).flatten(0, 1)
        wanted = targets[:steps].index_select(1, chosen).flatten()
        adam.zero_grad()
        F.cross_entropy(scores, wanted, ignore_index=PADDING, label_smoothing=0.1).backward()
        nn.utils.clip_grad_norm_(weights, 0.1, foreach=True)
        adam.step()
        net.input.weight.data = F.softshrink(net.input.weight.data, 0.03 * rate)


@torch.no_grad()
def sentence_accuracy(net: Network, coder: Coder, pairs: list[Pair]) -> float:
    """Outputs never feed back, so a translation is exact when every step up to the end is right."""
    steps = 1 + max(len(target) for _, target in pairs)
    wanted = coder.targets(pairs, steps)
    parts = coder.windows(pairs, steps).split(512, dim=1)
    given = torch.cat([net(part).argmax(2) for part in parts], dim=1)
    return 100 * int(((given == wanted) | (wanted == PADDING)).all(0).sum()) / len(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train and test a delayed Elman network.")
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--window", type=int, nargs=2, required=True, metavar=("BEFORE", "AFTER"))
    parser.add_argument("--hidden", type=int, required=True)
    parser.add_argument("--trainer", choices=["online", "adam"], required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--batch", type=int, default=8, help="sentences in a batch, for adam")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.window) < 0 or min(args.hidden, args.epochs, args.batch) < 1:
        parser.error("the window must not be negative; hidden, epochs and batch must be positive")
    try:
        train, test = read_pairs(args.train), read_pairs(args.test)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read `source<TAB>target` lines: {error}")
    if not train or not test:
        parser.error("both files need at least one pair")

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    source = {w: i for i, w in enumerate(sorted({w for s, _ in train for w in s}))}
    target = {w: i for i, w in enumerate(sorted({w for _, t in train for w in t}), start=1)}
    coder = Coder(source, target, before=args.window[0], width=sum(args.window) + 1)
    spread = 0.1 if args.trainer == "online" else 0.3
    net = Network(coder.width * len(source), args.hidden, 1 + len(target), spread)
    lengths = [1 + len(words) for _, words in train]
    windows, targets = coder.windows(train, max(lengths)), coder.targets(train, max(lengths))
    torch.optim.AdamW(net.parameters())  # the first optimiser imports modules; that is not training

    started = time.process_time()
    if args.trainer == "online":
        train_online(net, windows, targets, args.epochs)
    else:
        train_adam(net, windows, targets, args.epochs, args.batch)
    seconds = time.process_time() - started

    accuracy = sentence_accuracy(net, coder, test)
    steps = args.epochs * sum(lengths)
    print(json.dumps({"sentence_accuracy": accuracy, "cpu_seconds": seconds, "steps": steps}))


if __name__ == "__main__":
    main()
