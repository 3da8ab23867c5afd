"""Examples in each format of labelled data, written with no help from the product."""

import csv
import io
import json


def table(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _lines(item):
    return lambda examples: "".join(
        json.dumps(item(e), ensure_ascii=False) + "\n" for e in examples
    )


def _list(item):
    return lambda examples: json.dumps([item(e) for e in examples])


def _triple(e):
    return e.name(e.head), e.relation, e.name(e.tail)


def _table(delimiter):
    header = "sentence", "head", "relation", "tail"
    return lambda examples: table([header, *((e.text, *_triple(e)) for e in examples)], delimiter)


def _fewrel(examples):
    by_relation = {}
    for e in examples:
        head, tail = ([e.name(span), None, [list(range(*span))]] for span in (e.head, e.tail))
        by_relation.setdefault(e.relation, []).append({"tokens": e.tokens, "h": head, "t": tail})
    return json.dumps(by_relation)


def _semeval(examples):
    def marked(e):
        tokens = list(e.tokens)
        for tag, (start, end) in {"e1": e.head, "e2": e.tail}.items():
            tokens[start] = f"<{tag}>{tokens[start]}"
            tokens[end - 1] += f"</{tag}>"
        return " ".join(tokens)

    return "".join(
        f'{n}\t"{marked(e)}"\n{e.relation}\nComment:\n\n' for n, e in enumerate(examples)
    )


def _nyt10(examples):
    return "".join(
        "\t".join(["1", "2", e.name(e.head), e.name(e.tail), e.relation, f"{e.text} ###END###\n"])
        for e in examples
    )


WRITERS = {
    "text.jsonl": _lines(
        lambda e: {
            "text": e.text,
            "h": {"pos": e.characters(e.head), "name": e.name(e.head)},
            "t": {"pos": e.characters(e.tail)},
            "relation": e.relation,
        }
    ),
    "tokens.jsonl": _lines(
        lambda e: {
            "token": e.tokens,
            "h": {"pos": e.head},
            "t": {"pos": e.tail},
            "relation": e.relation,
        }
    ),
    "tacred.json": _list(
        lambda e: {
            "token": e.tokens,
            "subj_start": e.head[0],
            "subj_end": e.head[1] - 1,
            "obj_start": e.tail[0],
            "obj_end": e.tail[1] - 1,
            "relation": e.relation,
        }
    ),
    "casrel.json": _list(lambda e: {"text": e.text, "triple_list": [_triple(e)]}),
    "cotype.jsonl": _lines(
        lambda e: {
            "sentText": e.text,
            "relationMentions": [
                dict(zip(("em1Text", "label", "em2Text"), _triple(e), strict=True))
            ],
        }
    ),
    "spert.json": _list(
        lambda e: {
            "tokens": e.tokens,
            "entities": [{"start": start, "end": end} for start, end in (e.head, e.tail)],
            "relations": [{"head": 0, "tail": 1, "type": e.relation}],
        }
    ),
    "docred.json": _list(
        lambda e: {
            "sents": [["First", "."], e.tokens],
            "vertexSet": [[{"sent_id": 1, "pos": span}] for span in (e.head, e.tail)],
            "labels": [{"h": 0, "t": 1, "r": e.relation}],
        }
    ),
    "fewrel.json": _fewrel,
    "semeval.txt": _semeval,
    "nyt10.txt": _nyt10,
    "commas.csv": _table(","),
    "semicolons.csv": _table(";"),
    "tabs.tsv": _table("\t"),
}
