#!/usr/bin/env python3
"""Translates with the exported weights of a `factored-dtrnn` or a `ctc`, in PyTorch alone.

A line of standard input is a string of symbols, or the path of a `.npy` file or of a WAV file with one channel of
16-bit samples. For each it prints the output's cost, a tab, and the output.
"""

import argparse
import json
import math
import sys
import wave

import numpy as np
import torch
import torch.nn.functional as F
from pytorch_exported import Weights, recurrent
from safetensors import safe_open
from torch import Tensor

END, UNKNOWN, EPSILON = 0, 1, -1


def log_mel(path: str) -> Tensor:
    """Twenty bands up to 4 kHz, for each window of 25 ms, a hundred times a second."""
    with wave.open(path) as file:
        rate = file.getframerate()
        samples = torch.from_numpy(np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(float))
    size = (rate + 20) // 40
    samples = F.pad(samples, (0, max(0, size - len(samples))))
    starts = torch.arange(1 + (len(samples) - size) * 100 // rate) * rate // 100
    windows = samples[starts[:, None] + torch.arange(size)] * torch.hann_window(size, periodic=False)
    # An FFT of four seconds has a bin at each multiple of 31.25 Hz, whatever the rate.
    power = torch.fft.rfft(windows, 4 * rate)[:, : 128 * 125 : 125].abs().square()
    corners = 700 * (10 ** (torch.linspace(0, math.log10(1 + 4000 / 700), 22)) - 1)
    low, peak, high, hertz = corners[:-2], corners[1:-1], corners[2:], 31.25 * torch.arange(128)[:, None]
    energy = power @ torch.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)).clamp(min=0)
    return torch.log(energy / energy.max() + 1e-4)


def steps(path: str, ours: Weights, keys: dict[str, str]) -> Tensor:
    frames = log_mel(path) if keys["source"] == "sound" else torch.from_numpy(np.load(path)).double()
    frames = (frames - ours["frames.mean"]) / ours["frames.deviation"]
    stride = int(keys["stride"])
    filled = torch.cat([frames, frames[-1:].expand(-len(frames) % stride, -1)])
    return filled.reshape(len(filled) // stride, -1)


def ctc(x: Tensor, ours: Weights, keys: dict[str, str]) -> Tensor:
    """The probabilities of the blank and of each symbol, at each step."""
    args = argparse.Namespace(cell=keys["cell"], layers=int(keys["layers"]))
    cell = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU, "elman": torch.nn.RNN}[args.cell]
    nets = torch.nn.ModuleDict({way: cell(x.shape[1], int(keys["hidden"]) // 2, args.layers) for way in ("on", "back")})
    nets.load_state_dict(
        recurrent(ours, "encoder.forward", "on", args) | recurrent(ours, "encoder.backward", "back", args)
    )
    h = torch.cat([nets["on"](x)[0], nets["back"](x.flip(0))[0].flip(0)], 1)
    return (h @ ours["output.weight"] + ours["output.bias"]).softmax(1)


def factored(inputs: list[int] | Tensor, ours: Weights) -> Tensor:
    """The same for each cycle. On symbols, each is followed by its ε-cycle."""

    def term(name: str, x: int | Tensor) -> Tensor:
        return (
            ours[f"{name}.input"][x] if isinstance(x, int) else x @ ours[f"{name}.input"] + ours.get(f"{name}.bias", 0)
        )

    def factors(h: Tensor, x: int | Tensor) -> Tensor:
        return (h @ ours["factors.weight"]) * (1 + term("gate", x))

    def head(name: str, f: Tensor, x: int | Tensor) -> Tensor:
        return f @ ours[f"{name}.weight"] + term(name, x)

    def slot(gate: Tensor, y: Tensor) -> Tensor:
        return torch.cat([(-gate).sigmoid(), gate.sigmoid() * y.softmax(0)])

    cycles: list[int | Tensor]
    if isinstance(inputs, list):
        cycles = [*inputs, *[END] * 4]
    else:
        cycles = list(torch.block_diag(inputs, torch.ones(5, 1)))
    h, slots = ours["first"][0].tanh(), []
    for x in cycles:
        f = factors(h, x)
        slots.append(slot(head("out_len", f, x), head("output", f, x)))
        new = (f @ ours["state.weight"] + term("state", x)).tanh()
        if isinstance(x, int):
            h = new
            slots.append(slot(-head("adv_in", f, x), head("output", factors(h, EPSILON), EPSILON)))
        else:
            h = h + 0.3 * (new - h)
    return torch.stack(slots)


def cost(p: Tensor, output: Tensor, keys: dict[str, str]) -> float:
    """See "Costs" in docs/models.md."""
    writes = p[:, 1:].sum(1, keepdim=True)
    y = p[:, 1:] / writes
    y = torch.maximum(y - float(keys["assumed_smoothing"]) / y.shape[1], y / 1000)
    p = torch.cat([p[:, :1], writes * y / y.sum(1, keepdim=True)], 1) ** float(keys["sharpness"])
    p = p / p.sum(1, keepdim=True)
    if keys["source"] != "symbols":
        return float(F.ctc_loss(p.log()[:, None], output[None], [len(p)], [len(output)], reduction="sum"))
    sums = F.pad(torch.ones(1), (0, len(output)))
    for slot in p:
        sums = slot[0] * sums + F.pad(slot[output] * sums[:-1], (1, 0))
    return -float(sums[-1].log())


@torch.no_grad()
def main() -> None:
    torch.set_default_dtype(torch.float64)
    file = safe_open(sys.argv[1], "numpy")
    ours = {name: torch.from_numpy(file.get_tensor(name)).double() for name in list(file.keys())}
    keys = file.metadata()
    sources, targets = (json.loads(keys[f"{side}_symbols"]) for side in ("source", "target"))
    numbers = {symbol: number for number, symbol in enumerate(sources, start=2)}
    for line in sys.stdin:
        if keys["kind"] == "ctc":
            p = ctc(steps(line.strip(), ours, keys), ours, keys)
            path = p.argmax(1)
        else:
            symbols = [numbers.get(symbol, UNKNOWN) for symbol in line.split()]
            p = factored(symbols if keys["source"] == "symbols" else steps(line.strip(), ours, keys), ours)
            path = (1 + p[:, 1:].argmax(1)) * (p[:, 0] <= 0.5)
        path = path if keys["source"] == "symbols" else path.unique_consecutive()
        output = path[path > 0]
        print(cost(p, output, keys), " ".join(targets[token - 1] for token in output.tolist()), sep="\t")


if __name__ == "__main__":
    main()
