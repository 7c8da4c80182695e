"""Cross entropy, top-k and beam search on a GPU, beside PyTorch and torchaudio."""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from typing import Any

import ctckit
import torch
from gpu_timing import captured, fastest
from measure import figure, name_of, print_header, print_row

ROWS, CLASSES = 4096, 32000
SEARCHES = (
    (32, 400, 32, 4),
    (32, 400, 32, 10),
    (32, 400, 1024, 10),
    (32, 400, 1024, 100),
    (1, 2000, 500, 10),
)


def cross_entropy(x: Any, name: str) -> None:
    labels = torch.randint(CLASSES, (ROWS,), device=x.device)
    logits, out = x.detach().requires_grad_(), torch.empty_like(x)

    def pytorch() -> Any:
        loss = torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
        return torch.autograd.grad(loss, logits)[0]

    ours = partial(ctckit.cross_entropy, x, labels, out=out)
    # In bfloat16, PyTorch rounds each log-probability, which is near -11, by up to 1/16.
    rtol, atol = (1e-5, 0) if x.element_size() == 4 else (0.1, 2**-23)
    torch.testing.assert_close(ours().grad, pytorch(), rtol=rtol, atol=atol)
    call, graph, copy, peer = fastest(ours, captured(ours), partial(out.copy_, x), pytorch)
    figures = 1e6 * call, 1e6 * graph, call / copy, peer / call
    print_row(f"cross entropy, {name}", *map(figure, figures))


def top(x: Any, k: int, name: str) -> None:
    ours, pytorch = partial(ctckit.topk, x, k), partial(x.topk, k)
    torch.testing.assert_close(ours()[0], pytorch()[0], rtol=0, atol=0)
    call, graph, peer = fastest(ours, captured(ours), pytorch)
    print_row(f"top {k}, {name}", figure(1e6 * call), figure(1e6 * graph), "", figure(peer / call))


def confident_scores(items: int, frames: int, classes: int) -> Any:
    """Return log-probabilities like a trained model's: one class wins a frame, mostly the blank."""
    torch.manual_seed(0)
    winners = torch.randint(1, classes, (items, frames, 1)) * (torch.rand(items, frames, 1) < 0.3)
    logits = torch.randn(items, frames, classes).scatter_(2, winners, 14.0)
    return logits.log_softmax(2).cuda()


def beam_search(items: int, frames: int, classes: int, width: int, with_peer: bool) -> None:
    """Print a row. One peer takes every frame, and one skips those that are surely blank."""
    scores = confident_scores(items, frames, classes)
    lengths = torch.full((items,), frames, dtype=torch.int32).cuda()
    search: Any = partial(ctckit.beam_search, beam_width=width, kind="log_probs")
    ours = partial(search, scores, lengths)
    found = [best.labels.tolist() for (best,) in ours()]
    if found != [best.labels.tolist() for (best,) in search(scores.cpu())]:
        raise SystemExit("the labels differ from the CPU's")
    peers, note = [], ""
    if with_peer:
        from torchaudio.models.decoder import cuda_ctc_decoder

        make = partial(cuda_ctc_decoder, list(map(str, range(classes))), beam_size=width)
        peers = [
            partial(peer, scores, lengths) for peer in (make(blank_skip_threshold=1.0), make())
        ]
        if found != [list(best.tokens) for (best,) in peers[0]()]:
            note = " (its labels differ)"
    call, *theirs = fastest(ours, *peers)
    ratios = [figure(seconds / call) + note for seconds in theirs] or ["it did not run"] * 2
    print_row(name_of((items, frames, classes, width)), figure(1e6 * call), *ratios)


def main() -> None:
    torch.manual_seed(0)
    print_header(
        f"{ROWS:,} rows of {CLASSES:,} classes",
        *("", "µs", "in a graph", "copies' time", "times PyTorch"),
    )
    # PyTorch does not bring ml_dtypes, which ctckit needs for bfloat16.
    for name in ("float32", "bfloat16" if find_spec("ml_dtypes") else "float16"):
        x = torch.randn(ROWS, CLASSES).cuda().to(getattr(torch, name))
        cross_entropy(x, name)
        top(x, 5, name)
        top(x, 100, name)
    print_header(
        "Beam search", "B, T, C, width", "µs", "times torchaudio", "which skips blank frames"
    )
    # torchaudio's decoder is reported to fault on Hopper, which would end this process's CUDA too.
    for sizes in SEARCHES:
        if subprocess.run([sys.executable, __file__, *map(str, sizes)], check=False).returncode:
            beam_search(*sizes, with_peer=False)


if __name__ == "__main__":
    items, frames, classes, width = map(int, sys.argv[1:])
    beam_search(items, frames, classes, width, with_peer=True)
