import argparse
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command
from ra_capnet_keras import InputError, Mention


def add_to(commands: Commands) -> None:
    parser = add_command(
        commands, "explain", "each model's relations for a sentence, and where its heads attend"
    )
    parser.add_argument(
        "--model", type=Path, nargs="+", action="extend", required=True, metavar="DIR"
    )
    parser.add_argument("--text", required=True, help="the sentence")
    parser.add_argument("--head", metavar="NAME", help="as it stands in the text, once")
    parser.add_argument("--tail", metavar="NAME")
    parser.add_argument(
        "--spans",
        type=int,
        nargs=4,
        metavar="N",
        help="in place of names: the head's start and end and the tail's, in characters",
    )
    parser.add_argument("--types", nargs=2, default=("", ""), metavar=("HEAD", "TAIL"))
    parser.add_argument("--picture", type=Path, metavar="FILE", help="a .png, .svg or .pdf to draw")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    mention = _mention(options)
    if options.picture and options.picture.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{options.picture}: the picture must be a .png, .svg or .pdf")
    import_tensorflow(only_scoring=True)
    from ra_capnet_keras import load_model
    from ra_capnet_keras.evaluation.explanation import plot_attention

    explanations = {str(folder): load_model(folder).explain(mention) for folder in options.model}
    for name, explanation in explanations.items():
        print(f"{name}: {explanation.describe()}")
    if options.picture:
        plot_attention(explanations, options.picture)


def _mention(options: argparse.Namespace) -> Mention:
    names, spans = (options.head, options.tail), options.spans
    if all(names) and not spans:
        return Mention(*Mention.find(options.text, *names)[:3], *options.types)
    if spans and not any(names):
        return Mention(options.text, tuple(spans[:2]), tuple(spans[2:]), *options.types)
    raise InputError("give either --head and --tail, or --spans")
