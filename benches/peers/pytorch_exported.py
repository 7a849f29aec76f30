#!/usr/bin/env python3
"""Loads the exported weights of a `seq2seq` or `transformer` into PyTorch, and translates with them.

For each line of standard input it prints the greedy output's cost, a tab, and the output.
A line may end in a tab and a number: its output is then made to end after at most that many symbols.
"""

import argparse
import json
import sys

import torch
import torch.nn.functional as F
from pytorch_seq2seq import END, UNKNOWN, Rows, Seq2Seq, Transformer, make_parser
from safetensors import safe_open
from torch import Tensor

Weights = dict[str, Tensor]

# PyTorch's gates in its order, each as the exported gates that hold its weights on the input and on the state.
GATES = {
    "lstm": [("input", "input"), ("forget", "forget"), ("candidate", "candidate"), ("output", "output")],
    "gru": [("reset", "reset"), ("update", "update"), ("candidate", "recall")],
    "elman": [("candidate", "candidate")],
}

# An output that has not ended by now is cut off.
LONGEST = 100


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    return (q @ k.mT / q.shape[-1] ** 0.5 + mask).softmax(-1) @ v


def linear(ours: Weights, name: str, theirs: str) -> Weights:
    bias = {f"{theirs}.bias": ours[f"{name}.bias"]} if f"{name}.bias" in ours else {}
    return {f"{theirs}.weight": ours[f"{name}.weight"].T, **bias}


def norm(ours: Weights, name: str, theirs: str) -> Weights:
    return {f"{theirs}.weight": ours[f"{name}.gain"][0], f"{theirs}.bias": ours[f"{name}.bias"]}


def recurrent(ours: Weights, name: str, theirs: str, args: argparse.Namespace) -> Weights:
    state = {}
    for layer in range(args.layers):
        gates = [(f"{name}.{layer}.{x}", f"{name}.{layer}.{h}") for x, h in GATES[args.cell]]
        state[f"{theirs}.weight_ih_l{layer}"] = torch.cat([ours[f"{x}.input"].T for x, _ in gates])
        state[f"{theirs}.weight_hh_l{layer}"] = torch.cat([ours[f"{h}.state"].T for _, h in gates])
        state[f"{theirs}.bias_ih_l{layer}"] = torch.cat([ours[f"{x}.bias"] for x, _ in gates])
        state[f"{theirs}.bias_hh_l{layer}"] = torch.cat([ours[f"{h}.bias"] * (x != h) for x, h in gates])
    return state


def seq2seq(ours: Weights, args: argparse.Namespace) -> Weights:
    state = {"source.weight": ours["source.embedding"], "target.weight": ours["target.embedding"]}
    state |= recurrent(ours, "encoder.forward", "encoder.ahead", args)
    state |= recurrent(ours, "encoder.backward", "encoder.back", args)
    state |= recurrent(ours, "decoder", "decoder", args)
    for name in ["mix", "output", *["key"] * args.attention]:
        state |= linear(ours, name, name)
    return state


def transformer(ours: Weights, args: argparse.Namespace) -> Weights:
    state = linear(ours, "output", "output")
    for side, symbols, blocks in (("encoder", "source", ["own"]), ("decoder", "target", ["own", "cross"])):
        state[f"{side}.embed.weight"] = ours[f"{symbols}.embedding"]
        state |= norm(ours, f"{side}.norm", f"{side}.norm")
        for layer in range(args.layers):
            for block in blocks:
                name, theirs = f"{side}.{layer}.{block}", f"{side}.{block}.{layer}"
                state |= norm(ours, f"{name}.norm", f"{theirs}.norm")
                state |= linear(ours, f"{name}.query", f"{theirs}.query") | linear(ours, f"{name}.out", f"{theirs}.out")
                both = [ours[f"{name}.{part}.weight"].T for part in ("key", "value")]
                state[f"{theirs}.key_value.weight"] = torch.cat(both)
            name, theirs = f"{side}.{layer}.feed", f"{side}.feed.{layer}"
            state |= norm(ours, f"{name}.norm", f"{theirs}.0")
            state |= linear(ours, f"{name}.up", f"{theirs}.1") | linear(ours, f"{name}.down", f"{theirs}.3")
    return state


def calibrated(scores: torch.Tensor, smoothing: float, sharpness: float) -> torch.Tensor:
    """The probabilities behind translab's costs: see "Costs" in docs/models.md."""
    softmax, even = scores.double().softmax(0), 1 / len(scores)
    floor = max([smoothing * even + min(even, 0.02), *softmax.sort(descending=True).values[64:65].tolist()])
    head = (softmax - floor).clamp(min=0) ** sharpness
    return 0.999 * head / head.sum() + 0.001 * softmax if head.any() else softmax


def main() -> None:
    if not hasattr(F, "scaled_dot_product_attention"):  # It came with PyTorch 2.
        F.scaled_dot_product_attention = attend
    file = safe_open(sys.argv[1], "numpy")
    ours = {name: torch.from_numpy(file.get_tensor(name)) for name in list(file.keys())}
    keys = file.metadata()
    sources, targets = (json.loads(keys.pop(f"{side}_symbols")) for side in ("source", "target"))
    args = make_parser().parse_args([keys["kind"], "-", "-", "--epochs=1", "--dropout=0"])
    vars(args).update({key: int(value) if value.isdigit() else value for key, value in keys.items()})
    args.attention = keys.get("attention") == "true"

    kind, convert = (Seq2Seq, seq2seq) if args.kind == "seq2seq" else (Transformer, transformer)
    net = kind(2 + len(sources), 1 + len(targets), args).eval()
    net.load_state_dict(convert(ours, args))
    numbers = {symbol: number for number, symbol in enumerate(sources, start=2)}
    for line in sys.stdin:
        source, _, limit = line.partition("\t")
        memory = net.encode(Rows.of([[numbers.get(symbol, UNKNOWN) for symbol in source.split()]], END))
        written, cost = [END], 0.0
        while len(written) == 1 or written[-1] != END:
            scores = net(memory, torch.tensor([written]))[0, -1].detach()
            chances = calibrated(scores, float(keys["assumed_smoothing"]), float(keys["sharpness"])).log()
            written.append(END if len(written) > int(limit or LONGEST) else int(chances.argmax()))
            cost -= float(chances[written[-1]])
        print(cost, " ".join(targets[token - 1] for token in written if token != END), sep="\t")


if __name__ == "__main__":
    main()
