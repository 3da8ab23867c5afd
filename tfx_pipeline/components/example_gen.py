"""ExampleGen: data files in, one `tf.Example` a bag out."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import apache_beam as beam
import msgspec
from apache_beam.pvalue import TaggedOutput
from tfx.components.example_gen.write_split import WriteSplit
from tfx.dsl.component.experimental.annotations import (
    BeamComponentParameter,
    InputArtifact,
    OutputArtifact,
    Parameter,
)
from tfx.dsl.component.experimental.decorators import component
from tfx.proto import example_gen_pb2
from tfx.types import artifact_utils
from tfx.types.standard_artifacts import Examples

from ra_capnet_keras.data.bags import make_bag
from ra_capnet_keras.data.records import Pair, Record
from ra_capnet_keras.features.examples import bag_to_example
from tfx_pipeline.components.census import DataCensus, WriteCensus, count_pair
from tfx_pipeline.components.label import LabelledData, records_file
from tfx_pipeline.spec import read_split

_COUNTS = "counts"
_DECODER = msgspec.msgpack.Decoder(tuple[str, Record])


@component(use_beam=True)
def ExampleGen(
    examples: OutputArtifact[Examples],
    census: OutputArtifact[DataCensus],
    files: Parameter[str],
    held_out_share: Parameter[float],
    no_relation: Parameter[str],
    cache_key: Parameter[str],
    labelled: InputArtifact[LabelledData] = None,
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    """`files` and `no_relation` are JSON: the paths of each given split, and a list of labels."""
    given = {"train": [str(records_file(labelled))]} if labelled else json.loads(files)
    options = held_out_share, json.loads(no_relation)
    reads = [(split, path, *options) for split, paths in given.items() for path in paths]
    splits = sorted({"val", *given})
    examples.split_names = artifact_utils.encode_split_names(splits)
    with beam_pipeline as pipeline:
        outputs = (
            pipeline
            | beam.Create(reads)
            | beam.FlatMapTuple(_keyed_records)
            | beam.GroupByKey()
            | beam.FlatMapTuple(_bags_and_counts).with_outputs(*splits, _COUNTS)
        )
        outputs[_COUNTS] | WriteCensus(census)
        for split in splits:
            folder = artifact_utils.get_split_uri([examples], split)
            outputs[split] | split >> WriteSplit(folder, example_gen_pb2.FORMAT_TFRECORDS_GZIP)


def _keyed_records(
    given: str, path: str, held_out_share: float, no_relation: list[str]
) -> Iterator[tuple[Pair, bytes]]:
    for split, record in read_split(given, Path(path), held_out_share, no_relation):
        # Beam would pickle each record, which is several times slower.
        yield record.pair, msgspec.msgpack.encode((split, record))


def _bags_and_counts(pair: Pair, packed: Iterable[bytes]) -> Iterator[Any]:
    by_split = defaultdict(list)
    for split, record in map(_DECODER.decode, packed):
        by_split[split].append(record)
    bags = {split: make_bag(pair, records) for split, records in by_split.items()}
    for split, bag in bags.items():
        yield TaggedOutput(split, bag_to_example(bag).SerializeToString(deterministic=True))
    for key in count_pair(bags):
        yield TaggedOutput(_COUNTS, key)
