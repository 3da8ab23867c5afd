"""What scoring costs: in this process, over gRPC, and with as many relations as NYT-18 has.

python -m benchmarks.scoring --model DIR --data FILE
"""

import argparse
import functools
import json
import shutil
import statistics
import tempfile
import timeit
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras import Mention, read_bags

MANY_RELATIONS = 502


def timings(scorer: Any, mentions: list[Mention]) -> dict[str, float]:
    scorer.score(mentions[:1000])
    bulk = statistics.median(timeit.repeat(lambda: scorer.score(mentions), number=1, repeat=3))
    singles = [
        timeit.timeit(functools.partial(scorer.score, [mention]), number=1)
        for mention in mentions[:: max(1, len(mentions) // 300)]
    ]
    return {
        "mentions_a_second": len(mentions) / bulk,
        "one_mention_ms": 1000 * statistics.median(singles),
    }


def with_many_relations(model: Any) -> Any:
    """Untrained, since the cost does not depend on the weights."""
    from ra_capnet_keras.export.trained_model import TrainedModel, build_network

    names = [str(number) for number in range(MANY_RELATIONS)]
    network = build_network(
        model.vocabulary, model.config, word_dim=model.card.word_dim, relations=len(names)
    )
    card = msgspec.structs.replace(model.card, relations=names)
    return TrainedModel(
        network=network, vocabulary=model.vocabulary, config=model.config, card=card
    )


def matmul_flops(model: Any, mentions: list[Mention]) -> float:
    """The multiplications and additions in the model's matrix products, padding aside."""
    from ra_capnet_keras.features.featurizer import mention_tensors

    network, options = model.network, model.config.model
    features = model.featurizer(*mention_tensors(mentions)).features
    lengths = np.diff(features.splits)
    attended = lengths[features.sentence_of].sum()
    encoded = attended if options.position_dim else lengths.sum()
    head = network.routing if options.classifier == "capsules" else network.auxiliary_head
    dense = [*network.attention.weights, *network.ffn.weights, *head.weights]
    return 2.0 * (
        float(encoded) * network.blstm.count_params()
        + float(attended) * options.hidden_dim * (2 * options.heads + 3)
        + len(mentions) * sum(int(np.prod(weight.shape)) for weight in dense)
    )


def peak_flops() -> float:
    """Of NumPy's BLAS on all the cores."""
    square = np.ones((3072, 3072), np.float32)
    return 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    mentions = sorted(m for bag in read_bags(options.data, labelled=False) for m in bag.mentions)

    import_tensorflow(only_scoring=True)
    from ra_capnet_keras import load_model
    from serving import Client
    from serving.process import server_process

    with tempfile.TemporaryDirectory() as models:
        shutil.copytree(options.model, Path(models, "1"))
        with server_process(Path(models)) as server, Client(server.address) as client:
            over_grpc = timings(client, mentions)
    model = load_model(options.model)
    local = timings(model, mentions)
    if model.config.model.architecture == "ra-capnet" and not model.config.model.pretrained:
        flops = matmul_flops(model, mentions) * local["mentions_a_second"] / len(mentions)
        local |= {"gflops": flops / 1e9, "share_of_peak": flops / peak_flops()}
    results = {
        "mentions": len(mentions),
        "relations": len(model.card.relations),
        "in_process": local,
        "grpc": over_grpc,
        f"{MANY_RELATIONS}_relations": timings(with_many_relations(model), mentions),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
