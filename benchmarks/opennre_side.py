"""OpenNRE's PCNN+ATT, run by the peer's own interpreter. It imports nothing of this project.

    opennre_side.py CHECKOUT WORK train|score

The model is that of the peer's `example/train_bag_cnn.py`. Each mode prints its figures as JSON.
"""

import json
import sys
import time
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

BATCH_BAGS = 160
PATIENCE = 2
MAX_EPOCHS = 30


def import_peer(checkout: Path) -> None:
    """Skips the `__init__` files that want downloads and BERT, and restores old NumPy names."""
    vars(np).update(int=int, float=float)
    for name in ("opennre", "opennre.encoder", "opennre.framework"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(checkout.joinpath(*name.split(".")))]


def build_model(work: Path) -> Any:
    from opennre.encoder.pcnn_encoder import PCNNEncoder
    from opennre.model import BagAttention

    relations = json.loads((work / "relations.json").read_bytes())
    words = json.loads((work / "words.json").read_bytes())
    vectors = np.load(work / "vectors.npy")
    encoder = PCNNEncoder(
        {word: index for index, word in enumerate(words)},
        word_size=vectors.shape[1],
        word2vec=vectors,
        dropout=0.5,
    )
    return BagAttention(encoder, len(relations), {name: i for i, name in enumerate(relations)})


def load(model: Any, path: Path, *, training: bool = False) -> Any:
    from opennre.framework.data_loader import BagRELoader

    # Its default of 8 worker processes would take more memory, and compete for the cores.
    return BagRELoader(
        *(path, model.rel2id, model.sentence_encoder.tokenize, BATCH_BAGS),
        shuffle=training,
        entpair_as_bag=not training,
        num_workers=0,
    )


def score(model: Any, batches: Any) -> Iterator[tuple[list[Any], np.ndarray, float]]:
    """Each batch's pairs, their scores, and the seconds spent in the model."""
    model.eval()
    with torch.no_grad():
        for _, names, scope, *inputs in batches:
            started = time.perf_counter()
            scores = model(None, scope, *inputs, train=False).numpy()
            yield names, scores, time.perf_counter() - started


def auc(model: Any, batches: Any) -> float:
    """As the peer's own evaluation gives it, which would take far more time and memory."""
    facts, correct, scores = batches.dataset.facts, [], []
    for pairs, batch_scores, _ in score(model, batches):
        names = list(model.rel2id)[1:]
        correct.append(np.array([[(*pair, name) in facts for name in names] for pair in pairs]))
        scores.append(batch_scores[:, 1:])
    hits = np.cumsum(np.concatenate(correct).ravel()[np.argsort(-np.concatenate(scores).ravel())])
    return float(np.trapezoid(hits / np.arange(1, len(hits) + 1), hits / len(facts)))


def run_training(work: Path) -> dict[str, Any]:
    """Times reading and training up to each epoch's end. Validating is left out."""
    torch.manual_seed(0)
    started = time.perf_counter()
    model = build_model(work)
    batches = load(model, work / "peer-train.jsonl", training=True)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, weight_decay=1e-5)
    seconds = time.perf_counter() - started
    validation = load(model, work / "peer-val.jsonl")
    epochs: list[dict[str, float]] = []
    best = 0
    while len(epochs) < MAX_EPOCHS and len(epochs) - 1 - best < PATIENCE:
        started = time.perf_counter()
        model.train()
        for labels, _, scope, *inputs in batches:
            torch.nn.functional.cross_entropy(model(labels, scope, *inputs), labels).backward()
            optimizer.step()
            optimizer.zero_grad()
        seconds += time.perf_counter() - started
        epochs.append({"seconds": seconds, "auc": auc(model, validation)})
        print(f"OpenNRE epoch {len(epochs)}: {epochs[-1]}", file=sys.stderr)
        if epochs[-1]["auc"] >= epochs[best]["auc"]:
            best = len(epochs) - 1
            torch.save(model.state_dict(), work / "peer.pt")

    model.load_state_dict(torch.load(work / "peer.pt"))
    pairs, scores, _ = zip(*score(model, load(model, work / "peer-test.jsonl")), strict=True)
    np.savez(
        work / "peer-test.npz",
        pairs=[pair for batch in pairs for pair in batch],
        scores=np.concatenate(scores)[:, 1:],
    )
    return {"epochs": best + 1, **epochs[best]}


def run_scoring(work: Path) -> dict[str, Any]:
    """Times the model alone: no parsing, no making of tensors and no writing."""
    model = build_model(work)
    model.load_state_dict(torch.load(work / "peer.pt"))
    batches = load(model, work / "peer-train.jsonl")
    return {"seconds": sum(seconds for _, _, seconds in score(model, batches))}


if __name__ == "__main__":
    checkout, work, mode = sys.argv[1:]
    import_peer(Path(checkout))
    print(json.dumps({"train": run_training, "score": run_scoring}[mode](Path(work))))
