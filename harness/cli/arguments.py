"""Each command's arguments."""

import argparse
import re
from dataclasses import fields
from typing import NoReturn

from clusterboard.harness.config import hydra_settings
from clusterboard.harness.config.reading import DISTANCES, ReadOptions
from clusterboard.harness.errors import UserError, unknown

FORMATS = ("table", "csv", "json", "markdown", "latex")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(argv: list[str]) -> argparse.Namespace:
    """The arguments, with the command's `module`."""
    top = _Parser(
        prog="clusterboard",
        description="Find the clusters in a table, or benchmark clustering algorithms.",
    )
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers = {}
    for name, (about, add) in _COMMANDS.items():
        parser = parsers[name] = commands.add_parser(name, help=about, description=about)
        parser.set_defaults(module={"list": "listing"}.get(name, name))
        add(parser)
        parser.add_argument("--tracking-uri", metavar="URI", help="the MLflow store or server")
        folder = "--config-dir", *(("-cd", "--config-path", "-cp") if name == "run" else ())
        parser.add_argument(*folder, metavar="DIR", help="your options (default: conf/)")
    if argv[:1] == ["--tracking-uri"] and len(argv) > 2:
        argv = [argv[2], *argv[:2], *argv[3:]]
    elif len(argv) > 1 and argv[0].startswith("--tracking-uri="):
        argv = [argv[1], argv[0], *argv[2:]]
    if not argv or argv[0].startswith("-"):
        return top.parse_args(argv or ["--help"])
    if argv[0] not in parsers:
        raise unknown("command", argv[0], parsers)
    parser = parsers[argv[0]]
    for flag in (argument.partition("=")[0] for argument in argv):
        if argv[0] == "run" and flag in hydra_settings.FLAGS:
            raise hydra_settings.refusal(flag)
    args, rest = parser.parse_known_intermixed_args(argv[1:])
    if rest and rest[0].startswith("-"):
        flags = re.findall(r"--\w[\w-]*", parser.format_help())
        raise unknown("option", rest[0].partition("=")[0], flags)
    if rest:
        parser.error(f"unexpected argument {rest[0]!r}")
    return args


def _run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="DATA|OVERRIDE",
        help="files, folders or -, and overrides such as algorithm=kmeans,dbscan 'k=range(2,9)'",
    )
    parser.add_argument("--name", help="the experiment (default: the preset's or the data's name)")
    parser.add_argument("--workers", type=int, metavar="N", help="local worker processes")
    parser.add_argument("--dry-run", action="store_true", help="print the config and the plan")
    parser.add_argument("--retry", action="store_true", help="make failed runs again")
    parser.add_argument("--config", metavar="FILE", help="repeat from a saved config.yaml")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="start from conf/NAME.yaml")
    parser.add_argument("--cfg", "-c", choices=["job"], help="print the config, and stop")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in ${...}")
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="accepted; lists always sweep"
    )
    add_reading(parser)


def _name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: the latest experiment")


def _table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--by", metavar="METRIC", help="the metric to go by")
    parser.add_argument("--format", choices=FORMATS, default="table")


def _data(parser: argparse.ArgumentParser) -> None:
    about = "the clustered file, if the store does not hold its table"
    parser.add_argument("--data", metavar="FILE", action="append", default=[], help=about)


def _leaderboard(parser: argparse.ArgumentParser) -> None:
    _name(parser)
    _table(parser)
    parser.add_argument("--all", action="store_true", help="rank earlier commands' runs too")


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: the latest experiment")
    _table(parser)
    parser.add_argument(
        "--digits", type=int, choices=range(10), default=3, metavar="N", help="decimals; default: 3"
    )


def _report(parser: argparse.ArgumentParser) -> None:
    _name(parser)
    _data(parser)
    parser.add_argument("--figures", choices=("png", "svg", "pdf"), help="export each figure too")


def _ui(parser: argparse.ArgumentParser) -> None:
    _name(parser)
    parser.add_argument("--port", type=int, metavar="N", help="default: 5000, or a free one")
    parser.add_argument("--no-browser", action="store_true", help="print the link only")


def _inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table, or - for standard input")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reading(parser)


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the new rows, or - for standard input")
    parser.add_argument("--name", help="default: the latest experiment")
    parser.add_argument("--run", metavar="ID", help="any run of runs.csv")
    parser.add_argument("--dataset", metavar="NAME", help="which dataset's winner, of several")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help=".csv, .tsv, .xlsx, .parquet or .jsonl"
    )
    parser.add_argument("--log-model", action="store_true", help="log the run as an MLflow model")
    _data(parser)
    add_reading(parser)


def _pick(parser: argparse.ArgumentParser) -> None:
    _name(parser)
    parser.add_argument("--clusters", type=int, metavar="K", help="the best run with K clusters")
    parser.add_argument("--run", metavar="ID", help="any run of runs.csv")
    about = "the clusters' names, from the largest to the smallest"
    parser.add_argument("--names", type=_split, metavar="A,B,...", help=about)
    parser.add_argument("--undo", action="store_true", help="go back to the winner, without names")
    parser.add_argument("--dataset", metavar="NAME", help="which dataset, of several")
    _data(parser)


def _delete(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the experiment")
    parser.add_argument("--yes", action="store_true", help="do not ask")


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each field of `ReadOptions`."""
    group = parser.add_argument_group("reading a table (COL is a name or a position from 1)")
    group.add_argument("--label", metavar="COL", help="the known classes, used for scoring only")
    group.add_argument("--id", metavar="COL", help="the column that identifies a row")
    for flag, metavar, about in (
        ("--drop", "COL,...", "columns to ignore; patterns such as 'tmp_*' too"),
        ("--features", "COL,...", "cluster on these only; also all, +COL to add one, or 'q*'"),
        ("--missing", "TEXT,...", "further spellings of a missing value"),
    ):
        group.add_argument(flag, metavar=metavar, type=_split, action="extend", help=about)
    group.add_argument("--distance", metavar="NAME", help=", ".join(DISTANCES))
    about = "far values such as -999 are numbers, not gaps"
    group.add_argument("--keep-codes", action="store_const", const=True, help=about)
    group.add_argument("--separator", metavar="CHAR", help="one character, tab or space")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the table starts with the columns' names",
    )
    group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, by name or position")


def reading_options(args: argparse.Namespace) -> ReadOptions:
    """The options of a command line that was parsed with `add_reading`."""
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def _split(text: str) -> list[str]:
    r"""Split at commas; `\,` is a comma within a name."""
    parts = text.replace("\\,", "\0").split(",")
    return [part.replace("\0", ",").strip() for part in parts if part.strip()]


_COMMANDS = {
    "run": ("Try many clusterings of your data, and print the best.", _run),
    "leaderboard": ("Print an experiment's leaderboard.", _leaderboard),
    "compare": ("Compare algorithms across datasets, with significance tests.", _compare),
    "report": ("Rebuild results/NAME/ from the store.", _report),
    "ui": ("Open MLflow's UI on the leaderboard.", _ui),
    "inspect": ("Show how a file is read.", _inspect),
    "pick": ("Make another run the answer, and name its clusters.", _pick),
    "predict": ("Give new rows the clusters of your pick, else of the winner.", _predict),
    "delete": ("Remove an experiment and its tables from the store, for good.", _delete),
    "list": ("List datasets, scalers, algorithms, metrics and experiments.", lambda parser: None),
}
