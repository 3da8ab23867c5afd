import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_document_options,
    add_facts_output,
    add_path,
    document_options,
    facts_format,
)
from ra_capnet_keras.data.reading import describe_counts
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.markdown import markdown_table

if TYPE_CHECKING:
    from ra_capnet_keras.bootstrapping.gold import GoldFact
    from ra_capnet_keras.bootstrapping.relation import Relation
    from ra_capnet_keras.bootstrapping.results import Bootstrap

_SHOWN_PATTERNS = 10


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "bootstrap", "find facts from a few label words, with no model")
    parser.add_argument(
        "--relation",
        required=True,
        metavar="NAME",
        help="Acquisition, Merger, CeoOf, MayorOf, InventorOf, a YAML file, or a name for --labels",
    )
    for name, metavar, text in (
        ("labels", "WORD", "verbs and nouns that state it; quote a phrase"),
        ("head", "TYPE", "the head's types, such as ORG or PERSON"),
        ("tail", "TYPE", "the tail's types"),
    ):
        parser.add_argument(f"--{name}", nargs="+", action="extend", metavar=metavar, help=text)
    parser.add_argument("--symmetric", action="store_true", help="the two have the same role")
    parser.add_argument("--method", default="all", help="baseline, spl, lrpl or all (%(default)s)")
    parser.add_argument(
        "--seed-frequency",
        type=int,
        default=2,
        metavar="N",
        help="the sentences that a seed of spl or lrpl needs (%(default)s)",
    )
    add_document_options(parser, required=("text",))
    add_facts_output(parser)
    parser.add_argument(
        "--min-confidence", type=float, default=0, metavar="C", help="leave out tuples under C"
    )
    for flag, metavar, text in (
        ("--report", "DIR", "write patterns.csv there, and with --gold curves.png"),
        ("--strike", "FILE", "a patterns.csv in which some are marked"),
        ("--gold", "FILE", "right facts, against which all four methods are compared"),
    ):
        add_path(parser, flag, metavar, text, required=False)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ra_capnet_keras.bootstrapping.gold import read_gold
    from ra_capnet_keras.bootstrapping.report import write_patterns
    from ra_capnet_keras.bootstrapping.run import METHODS, bootstrap_each, check_confidence
    from ra_capnet_keras.extraction.writers import write_facts

    format = facts_format(options, options.gold, options.strike, Path(options.relation))
    relation = _relation(options)
    check_confidence(options.min_confidence)
    gold = read_gold(options.gold, relation.name) if options.gold else None
    folder = options.report or Path()
    folder.mkdir(parents=True, exist_ok=True)
    methods = list(dict.fromkeys([options.method, *(METHODS if gold else ())]))
    settings = document_options(options) | {"seed_frequency": options.seed_frequency}
    results = list(bootstrap_each(options.text, [relation], methods=methods, **settings))

    facts = [fact for fact in results[0].facts if fact.score >= options.min_confidence]
    write_facts(facts, options.out or sys.stdout.buffer, format)
    print(_summary(results[0]), file=sys.stderr)
    if options.report:
        write_patterns(results[0], options.report / "patterns.csv")
    if gold:
        print(_compare(results, gold, folder / "curves.png"), file=sys.stderr)


def _relation(options: argparse.Namespace) -> "Relation":
    from ra_capnet_keras.bootstrapping.relation import load_relation
    from ra_capnet_keras.bootstrapping.report import read_struck

    given = {name: getattr(options, name) for name in ("labels", "head", "tail", "symmetric")}
    struck = read_struck(options.strike) if options.strike else []
    relation = load_relation(options.relation, **given, struck=struck)
    earlier = options.report and options.report / "patterns.csv"
    if earlier and earlier.is_file() and not {*read_struck(earlier)} <= {*relation.struck}:
        raise InputError(f"{earlier} holds marks, which would be lost; give it as --strike")
    return relation


def _summary(result: "Bootstrap") -> str:
    from ra_capnet_keras.bootstrapping.results import CONFIDENT

    confident = sum(fact.score >= CONFIDENT for fact in result.facts)
    lines = [
        f"Found {len(result.facts)} tuples, {confident} with a confidence of {CONFIDENT} or more, "
        f"from {result.seeds} seeds and {result.sentences} sentences with a label"
    ]
    if result.learned_labels:
        lines.append(f"Learned labels: {', '.join(result.learned_labels)}")
    if skipped := describe_counts(result.skipped):
        lines.append(f"Skipped: {skipped}")
    if shown := result.patterns[:_SHOWN_PATTERNS]:
        rows = [[p.text, f"{p.score:.2f}", str(p.tuples)] for p in shown]
        lines.append(markdown_table(["pattern", "score", "tuples"], rows))
    if (more := len(result.patterns) - _SHOWN_PATTERNS) > 0:
        lines.append(f"and {more} more, which --report writes to patterns.csv")
    return "\n".join(lines)


def _compare(results: list["Bootstrap"], gold: list["GoldFact"], plot: Path) -> str:
    from ra_capnet_keras.bootstrapping.gold import best_at, precision_curve
    from ra_capnet_keras.bootstrapping.report import plot_curves

    relation = results[0].relation
    curves = {
        result.method: precision_curve(result.facts, gold, symmetric=relation.symmetric)
        for result in results
    }
    plot_curves(curves, relation.name, plot)
    rows = []
    for method, curve in curves.items():
        best = best_at(curve, 0.8)
        cut_off = f"{best.confidence:.3f}" if best.correct else ""
        rows.append([method, str(best.correct), cut_off, str(best_at(curve, 0).correct)])
    header = ["method", "correct at precision 0.8", "down to confidence", "correct in all"]
    return f"{markdown_table(header, rows)}\nThe curves are in {plot}"
