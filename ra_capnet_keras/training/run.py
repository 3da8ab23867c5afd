"""From data to a model folder."""

import shutil
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import msgspec

from ra_capnet_keras.card import FORMAT_VERSION, ModelCard, Pooling
from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Data, as_bags
from ra_capnet_keras.data.splits import check_splits, hold_out
from ra_capnet_keras.digests import digest
from ra_capnet_keras.evaluation.thresholds import best_threshold, is_distant, precision_curve
from ra_capnet_keras.export.atomic_folder import atomic_folder, require_vacant
from ra_capnet_keras.export.trained_model import TrainedModel, build_network
from ra_capnet_keras.features.featurizer import Featurizer
from ra_capnet_keras.training.encoded_bags import EncodedBags, encode_bags
from ra_capnet_keras.training.fitting import fit_network
from ra_capnet_keras.training.loop import LOGS
from ra_capnet_keras.training.preparation import Preparation, prepare
from ra_capnet_keras.training.work_dir import own_work_dir


def train(
    data: Data,
    *,
    out: str | Path,
    val: Data | None = None,
    config: Config | None = None,
    vectors: str | Path | None = None,
    no_relation: Collection[str] = (),
    warm_start: str | Path | None = None,
) -> TrainedModel:
    """Trains a model and writes its folder. After a kill, the same call resumes.

    Args:
        data: a labelled data file, or bags.
        out: the model folder, which must not hold anything yet.
        val: validation data; without it, a share of the pairs is held out.
        config: the `default` preset unless given.
        vectors: a word2vec or GloVe file; without it, skip-gram vectors are trained on the text.
        no_relation: the files' labels that mean "no relation", in place of the usual ones.
        warm_start: a model folder to start from; its words and relations need not be the same.
    """
    config = config or Config()
    require_vacant(Path(out))
    out = Path(out).resolve()
    encoded = encode_splits(
        data, val, config=config, vectors=vectors, no_relation=no_relation, warm_start=warm_start
    )
    work_area = out.with_name(f"{out.name}.partial")
    return train_on_features(*encoded, config=config, out=out, work_area=work_area)


def encode_splits(
    data: Data,
    val: Data | None,
    *,
    config: Config,
    vectors: str | Path | None,
    no_relation: Collection[str] = (),
    warm_start: str | Path | None = None,
) -> tuple[Preparation, EncodedBags, EncodedBags]:
    """The vocabulary of the training bags, and both splits as its ids."""
    config.check_vectors(vectors)
    train_bags = as_bags(data, no_relation=no_relation)
    if val is None:
        train_bags, val_bags = hold_out(train_bags, config.training.validation_share)
    else:
        val_bags = as_bags(val, no_relation=no_relation)
    # The order of a file's lines must not change the model.
    train_bags.sort()
    val_bags.sort()
    check_splits(*({r for bag in bags for r in bag.relations} for bags in (train_bags, val_bags)))

    vectors_file, ancestor = (Path(path) if path else None for path in (vectors, warm_start))
    preparation = prepare(train_bags, config, vectors_file, ancestor)
    featurizer = Featurizer(preparation.vocabulary, config.features)
    return preparation, encode_bags(train_bags, featurizer), encode_bags(val_bags, featurizer)


def train_on_features(
    preparation: Preparation,
    train: EncodedBags,
    validation: EncodedBags,
    *,
    config: Config,
    out: Path,
    work_area: Path,
) -> TrainedModel:
    """The part of `train` that the pipeline's Trainer shares."""
    settings = config.model_dump_json(exclude={"gate"})
    ancestor = ModelCard.load(preparation.ancestor).model_id if preparation.ancestor else None
    inputs = settings + train.digest() + validation.digest() + (ancestor or "")
    run_id = digest(inputs.encode(), *preparation.first_weights)
    vocabulary, relations = preparation.vocabulary, sorted(train.facts)
    with own_work_dir(work_area, run_id) as work_dir:
        weights, (aucs, ranking) = fit_network(
            preparation, train, validation, config=config, work_dir=work_dir
        )
        network = build_network(
            vocabulary, config, word_dim=preparation.word_dim, relations=len(relations)
        )
        network.set_weights(weights)
        sources = Counter(sorted(validation.sources))
        threshold = best_threshold(ranking, distant=is_distant(sources))
        card = ModelCard(
            format_version=FORMAT_VERSION,
            # Not the weights alone: renaming a relation or a word can leave them as they were.
            model_id=digest(run_id.encode(), msgspec.json.encode(vocabulary), *weights),
            word_dim=preparation.word_dim,
            relations=relations,
            thresholds=dict.fromkeys(relations, threshold),
            pooling=Pooling(config.model.bag_pooling, config.model.bag_sharpness),
            precision_curve=precision_curve(ranking),
            type_pairs=preparation.type_pairs,
            training_facts={relation: train.facts[relation] for relation in relations},
            validation_aucs=aucs,
            validation_facts=ranking.facts,
            validation_sources=dict(sources),
            training_pairs=len(train.pairs),
            warm_start=ancestor,
        )
        model = TrainedModel(network=network, vocabulary=vocabulary, config=config, card=card)
        with atomic_folder(out, work_dir) as folder:
            model.write(folder, preparation.trained_on)
            shutil.copytree(work_dir / LOGS, folder / LOGS)
    return model
