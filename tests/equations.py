"""The paper's equations in plain NumPy, for one sentence, with no shortcut."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def distances(length, start, end):
    return np.array([i - start if i < start else max(0, i - end + 1) for i in range(length)])


def position_vectors(length, spans, to_head, to_tail):
    limit = len(to_head) // 2
    head, tail = (np.clip(distances(length, *s), -limit, limit) for s in (spans[:2], spans[2:]))
    return to_head[head + limit], to_tail[tail + limit]


def lstm(xs, kernel, recurrent, bias):
    """Eq. 1."""
    h = c = np.zeros(len(recurrent))
    states = []
    for x in xs:
        i, f, g, o = np.split(x @ kernel + h @ recurrent + bias, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        states.append(h)
    return np.array(states)


def blstm(xs, weights):
    """Eq. 1-3."""
    return lstm(xs, *weights[:3]) + lstm(xs[::-1], *weights[3:])[::-1]


def attention(states, query, weights, heads, divisor, bias=None):
    """Eq. 4-9: the output, the heads and their attention."""
    w_q, w_k, w_v, w_o = weights
    q, k, v = (np.split(x, heads, axis=-1) for x in (query @ w_q, states @ w_k, states @ w_v))
    energy = np.array([q[i] @ k[i].T / divisor for i in range(heads)])
    weights = softmax(energy if bias is None else energy + bias.T)
    outputs = np.array([weights[i] @ v[i] for i in range(heads)])
    return np.concatenate(outputs) @ w_o, outputs, weights


def ffn(x, w1, b1, w2, b2):
    """Eq. 10."""
    return np.maximum(0, x @ w1 + b1) @ w2 + b2


def disagreement(vectors):
    """Eq. 11-12 and 15-16."""
    norm = np.linalg.norm
    return sum(a @ b / (norm(a) * norm(b)) for a in vectors for b in vectors) / len(vectors) ** 2


def squash(h):
    """Eq. 14."""
    norm = np.linalg.norm(h)
    return norm**2 / (1 + norm**2) * h / norm


def low_capsules(features, count):
    """Eq. 13-14."""
    return np.array([squash(h) for h in np.split(features, count)])


def routing(u, kernel, iterations, scale=1.0, bias=None):
    """Eq. 18 with Sabour's routing. `kernel` is [k, j, d] if shared, or else [i, k, j, d].

    With a `bias` [j, d], the capsules are positive.
    """
    kernel = np.broadcast_to(kernel, (len(u), *kernel.shape[-3:]))
    inputs, outputs = range(len(u)), range(kernel.shape[2])
    votes = np.array([[u[i] @ kernel[i, :, j] for j in outputs] for i in inputs])
    logits = np.zeros(votes.shape[:2])
    for _ in range(iterations):
        c = scale * softmax(logits, axis=1)
        sums = np.array([sum(c[i, j] * votes[i, j] for i in inputs) for j in outputs])
        r = np.array([squash(s) for s in (sums if bias is None else np.log1p(np.exp(sums + bias)))])
        logits += np.array([[votes[i, j] @ r[j] for j in outputs] for i in inputs])
    return r


def margin_loss(labels, lengths, threshold, gamma, down_weight):
    """Eq. 19, summed over the relations."""
    return sum(
        y * max(0, (threshold + gamma) - r) ** 2
        + down_weight * (1 - y) * max(0, r - (threshold - gamma)) ** 2
        for y, r in zip(labels, lengths, strict=True)
    )


def pool(scores, sharpness):
    return (softmax(sharpness * scores, axis=0) * scores).sum(axis=0)


def word_attention(states, query):
    """Zhou et al. 2016."""
    weights = softmax(np.tanh(states) @ query[:, 0])
    return weights @ states, weights


def pcnn(words, spans, kernel, bias):
    """Zeng et al. 2015."""
    padded = np.pad(words, [(1, 1), (0, 0)])
    responses = [sum(padded[i + k] @ kernel[k] for k in range(3)) + bias for i in range(len(words))]
    pieces = np.split(np.array(responses), sorted([spans[1], spans[3]]))
    return np.concatenate([piece.max(axis=0, initial=0) for piece in pieces])


def selective_attention(features, kernel, bias):
    """Lin et al. 2016: for each column, classify the bag's features weighted for that column."""
    each = softmax(features @ kernel + bias)
    weights = each / each.sum(axis=0)
    return np.diag(softmax(weights.T @ features @ kernel + bias))
