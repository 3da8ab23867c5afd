"""Reading word2vec and GloVe files."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np

from ra_capnet_keras.data.files import open_input, read_lines
from ra_capnet_keras.errors import InputError

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d+) (\d+)\s*")
_MOST_PACKING = 10
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def read_vectors(path: Path, *, first: int, also: Container[str]) -> dict[str, np.ndarray]:
    """The `first` words of a word2vec (text or binary) or GloVe file, and any later in `also`."""
    with open_input(path) as file:
        header = _HEADER.fullmatch(file.readline(100))
        binary = ".bin" in path.suffixes or _CONTROL_BYTE.search(file.read(1000))
    if header and binary:
        rows = _binary_rows(path, numbers=int(header[1]) * max(int(header[2]), 1))
    else:
        rows = _text_rows(path, header=(int(header[1]), int(header[2])) if header else None)

    vectors: dict[str, np.ndarray] = {}
    for place, word, values in rows:
        if word and word not in vectors and (len(vectors) < first or word in also):
            try:
                vectors[word] = np.array(values, dtype=np.float32)
            except ValueError as error:
                raise InputError(f"{place}: not a word and its vector: {error}") from error
            if not np.isfinite(vectors[word]).all():
                raise InputError(f"{place}: the vector of {word!r} is not finite")
    if not vectors:
        raise InputError(f"{path}: holds no word vectors")
    return vectors


def _binary_rows(path: Path, *, numbers: int) -> Iterator[tuple[str, str, object]]:
    from gensim.models import KeyedVectors

    # gensim allocates whatever the header states. Packing saves little on real numbers.
    if 4 * numbers > 2**24 + _MOST_PACKING * path.stat().st_size:
        raise InputError(f"{path}: is far too short for the {numbers:,} numbers that it announces")

    try:
        loaded = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=True, unicode_errors="ignore"
        )
    except (ValueError, EOFError, OSError) as error:
        raise InputError(f"{path}: not a whole binary word2vec file: {error}") from error
    for word, vector in zip(loaded.index_to_key, loaded.vectors, strict=True):
        yield str(path), word, vector


def _text_rows(path: Path, header: tuple[int, int] | None) -> Iterator[tuple[str, str, object]]:
    # Not gensim's reader: it fails on the keys with spaces that GloVe 840B has, and names no line.
    count, dimension = header or (None, None)
    rows = 0
    for number, line in read_lines(path):
        if line.isspace() or (header and number == 1):
            continue
        line = line.rstrip().replace("\t", " ")
        dimension = dimension or line.count(" ")
        word, *values = line.rsplit(" ", dimension)
        if not values or len(values) != dimension:
            raise InputError(
                f"{path}:{number}: expected a word and {dimension or 'its'} numbers, "
                f"got {line!r:.60}"
            )
        rows += 1
        yield f"{path}:{number}", word, values
    if count is not None and rows < count:
        raise InputError(f"{path}: ends after {rows} of the {count} vectors that its header states")
