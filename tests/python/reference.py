"""A plain CTC loss to test against, and the bounds that ctckit promises.

Each state is a float64 mantissa with an integer exponent. Log space would not do: it misses 1e-9,
and loses everything beside a mask of -1e30.
"""

import itertools

import numpy as np

ZERO = -(2**60)
FLOOR = -(2.0**36)


def collapse(path, blank):
    return [c for c, _ in itertools.groupby(path) if c != blank]


def log_probabilities(scores, kind):
    x = np.asarray(scores).astype(np.float64).astype(np.longdouble)
    if kind == "probs":
        with np.errstate(divide="ignore"):
            return np.log(x)
    if kind == "logits":
        x = x - x.max(axis=1, keepdims=True)
        return x - np.log(np.exp(x).sum(axis=1, keepdims=True))
    return x


def by_enumeration(scores, target, blank=0, kind="logits", merge_repeats=True, delay_penalty=0.0):
    """Return the loss and the posteriors, from every path."""
    p = np.exp(log_probabilities(scores, kind)).astype(np.float64)
    frames, classes = p.shape
    total, mass = 0.0, np.zeros_like(p)
    for path in itertools.product(range(classes), repeat=frames):
        starts = [
            t
            for t, c in enumerate(path)
            if c != blank and not (merge_repeats and t and c == path[t - 1])
        ]
        if [path[t] for t in starts] == list(target):
            bonus = delay_penalty * sum((frames - 1) / 2 - t for t in starts)
            weight = p[range(frames), path].prod() * np.exp(bonus)
            total += weight
            mass[range(frames), path] += weight
    return (-np.log(total), mass / total) if total else (np.inf, mass)


def _states(target, blank):
    classes = np.full(2 * len(target) + 1, blank)
    classes[1::2] = target
    skips = np.zeros(len(classes), bool)
    skips[2:] = classes[2:] != classes[:-2]
    return classes, skips


def _scaled_down(mantissas, exponents):
    return np.ldexp(mantissas, np.maximum(exponents, -2000).astype(np.intc))


def _inflows(mantissas, exponents, target, blank):
    """Yield what flows into each state on each frame."""
    classes, skips = _states(target, blank)
    m, e = np.zeros(len(classes) + 2), np.full(len(classes) + 2, ZERO)
    m[2], e[2] = 1, 0
    for pm, pe in zip(mantissas, exponents, strict=True):
        terms = [
            (m[2:], e[2:]),
            (m[1:-1], e[1:-1]),
            (m[:-2] * skips, np.where(skips, e[:-2], ZERO)),
        ]
        top = np.maximum(np.maximum(terms[0][1], terms[1][1]), terms[2][1])
        total = sum(_scaled_down(tm, te - top) for tm, te in terms)
        yield total, top
        m[2:], shift = np.frexp(total * pm[classes])
        e[2:] = np.where(m[2:] > 0, top + pe[classes] + shift, ZERO)


def _loss_in_log_space(log_p, target, blank):
    classes, skips = _states(target, blank)
    alpha = np.full(len(classes) + 2, -np.inf)
    alpha[2] = 0
    for row in log_p.astype(np.float64):
        skipped = np.where(skips, alpha[:-2], -np.inf)
        alpha[2:] = np.logaddexp(np.logaddexp(alpha[2:], alpha[1:-1]), skipped) + row[classes]
    return -np.logaddexp(alpha[-1], alpha[-2])


def loss_and_posteriors(scores, target, blank=0, kind="logits"):
    target = np.asarray(target, np.int64)
    posteriors = np.zeros(np.shape(scores))
    if len(scores) == 0:
        return (np.inf if len(target) else 0.0), posteriors
    raw = log_probabilities(scores, "probs" if kind == "probs" else "log_probs")
    possible = raw > -np.inf
    # Masks below the floor count as equal in the posteriors.
    x = np.where(possible, np.maximum(raw, FLOOR), 0)
    ln2 = np.log(np.longdouble(2))
    exponents = np.floor(x / ln2).astype(np.int64)
    mantissas = np.exp(x - exponents * ln2).astype(np.float64) * possible
    classes, _ = _states(target, blank)
    alphas = list(_inflows(mantissas, exponents, target, blank))
    betas = _inflows(mantissas[::-1], exponents[::-1], target[::-1], blank)
    for t, (bm, be) in zip(reversed(range(len(x))), betas, strict=True):
        am, ae = alphas.pop()
        m = am * bm[::-1] * mantissas[t, classes]
        if not m.any():
            return np.inf, np.zeros_like(posteriors)
        e = np.where(m > 0, ae + be[::-1] + exponents[t, classes], ZERO)
        weights = _scaled_down(m, e - e.max())
        posteriors[t] = np.bincount(classes, weights / weights.sum(), x.shape[1])
    loss = -np.log(weights.sum()) - e.max() * ln2
    if loss > -FLOOR / 2:
        return _loss_in_log_space(log_probabilities(scores, kind), target, blank), posteriors
    if kind == "logits":
        top = raw.max(axis=1, keepdims=True)
        loss += top.sum() + np.log(np.exp(raw - top).sum(axis=1)).sum()
    return float(loss), posteriors


def assert_right(loss, grad, scores, target, blank=0, kind="logits", *, bound=None, exact=None):
    """Check one item. `grad` is p - posterior, as `softmax_grad=True` gives it."""
    true_loss, posteriors = loss_and_posteriors(scores, target, blank, kind)
    if true_loss == np.inf:
        assert loss == np.inf
        assert not grad.any()
        return
    if exact is None:
        exact = scores.dtype == np.float64
    if exact:
        assert abs(loss - true_loss) <= 1e-9 * max(1, abs(true_loss))
    else:
        assert abs(float(loss) - true_loss) <= 1e-6 * abs(true_loss) + 1e-7 * len(scores)
    assert kind != "logits" or loss >= 0
    if len(scores):
        if bound is None:
            bound = 1e-9 if exact else 2e-5 if len(scores) <= 20_000 else 1e-4
        p = np.exp(log_probabilities(scores, kind)).astype(np.float64)
        assert np.abs(p - grad - posteriors).max() <= bound
