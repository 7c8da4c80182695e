"""Second derivatives and forward mode, against a plain recursion in PyTorch."""

from functools import partial

import pytest
import torch
from ctckit.torch import ctc_loss
from torch.autograd import forward_ad, functional
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap
from torch.testing import assert_close

pytestmark = [
    pytest.mark.filterwarnings("ignore:There is a performance drop"),
    pytest.mark.filterwarnings("ignore:.*torch.jit.script:DeprecationWarning"),
]

TARGETS, FRAMES, LABELS = torch.tensor([[1, 1, 2], [2, 1, 0]]), (5, 4), (3, 2)
LOGITS, DIRECTION = torch.randn(2, 5, 2, 3, generator=torch.Generator().manual_seed(0)).double()


def ours(logits, **options):
    return ctc_loss(logits, TARGETS, FRAMES, LABELS, reduction="none", **options)


def plain(logits):
    losses = []
    for item, (frames, labels) in enumerate(zip(FRAMES, LABELS, strict=True)):
        classes = [0] + [it for label in TARGETS[item, :labels].tolist() for it in (label, 0)]
        states = range(len(classes))
        moves = [
            [to - at in (0, 1) or (to - at == 2 and classes[to] != classes[at]) for to in states]
            for at in states
        ]
        alpha = torch.eye(len(classes), dtype=logits.dtype)[0]
        for p in logits[:frames, item].softmax(1):
            alpha = alpha @ torch.tensor(moves).to(alpha) * p[classes]
        losses.append(-alpha[-2:].sum().log())
    return torch.stack(losses)


def forward_over_reverse(f, x):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone().requires_grad_(), DIRECTION)
        return forward_ad.unpack_dual(torch.autograd.grad(f(dual), dual)[0]).tangent


def dual_tensors(f, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, DIRECTION))).tangent


WAYS = {
    "dual tensors": dual_tensors,
    "forward over reverse": forward_over_reverse,
    "jvp": lambda f, x: jvp(f, (x,), (DIRECTION,))[1],
    "compiled jvp": lambda f, x: torch.compile(jvp, backend="aot_eager")(f, (x,), (DIRECTION,))[1],
    "hessian": lambda f, x: hessian(f)(x),
    "jacrev of jacrev": lambda f, x: jacrev(jacrev(f))(x),
    "jacrev of jacfwd": lambda f, x: jacrev(jacfwd(f))(x),
    "jacfwd of jacfwd": lambda f, x: jacfwd(jacfwd(f))(x),
    "vmap": lambda f, x: vmap(grad(lambda y: grad(f)(y).square().sum()))(torch.stack([x, -x])),
    "functional.hessian": functional.hessian,
    "vectorised": partial(functional.hessian, vectorize=True),
    "functional.hvp": lambda f, x: functional.hvp(f, x, DIRECTION)[1],
    "functional.jvp": lambda f, x: functional.jvp(f, x, DIRECTION)[1],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fused", [False, True])
def test_every_way_to_ask(way, fused):
    def loss(x):
        return ours(x, kind="logits") if fused else ours(x.log_softmax(2))

    found, expected = (WAYS[way](lambda x, f=f: f(x).square().sum(), LOGITS) for f in (loss, plain))
    assert_close(found, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("options", [{}, {"merge_repeats": False, "delay_penalty": 0.3}], ids=str)
def test_gradgradcheck(kind, options):
    by_item = (LOGITS.sigmoid() if kind == "probs" else LOGITS).transpose(0, 1).contiguous()

    def loss(x):
        return ours(x.transpose(0, 1), kind=kind, **options)

    assert torch.autograd.gradcheck(loss, by_item.requires_grad_(), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(loss, by_item, check_fwd_over_rev=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_narrower_types(dtype):
    x, v = LOGITS.to(dtype), DIRECTION.to(dtype)
    found = functional.vhp(lambda y: ours(y, kind="logits").sum(), x, v)[1]
    assert_close(found, functional.vhp(lambda y: plain(y).sum(), x.double(), v.double())[1].to(x))


def test_targets_may_change_after_the_forward_pass():
    x, targets = LOGITS.clone().requires_grad_(), TARGETS.clone()
    loss = ctc_loss(x, targets, FRAMES, LABELS, reduction="sum", kind="logits")
    targets.fill_(1)
    (first,) = torch.autograd.grad(loss, x, create_graph=True)
    expected = functional.vhp(lambda y: plain(y).sum(), LOGITS, DIRECTION)[1]
    assert_close(torch.autograd.grad(first, x, DIRECTION)[0], expected)


@pytest.mark.parametrize("outer", [jacrev, jacfwd])
def test_a_third_derivative_is_an_error(outer):
    with pytest.raises(NotImplementedError, match="third derivative"):
        outer(hessian(lambda x: ours(x).sum()))(LOGITS)
