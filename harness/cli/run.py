"""`clusterboard run`."""

import argparse
import os
import re
from contextlib import closing
from dataclasses import asdict

from clusterboard.harness.cli.arguments import reading_options
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.workers import open_executor


def execute(args: argparse.Namespace) -> int:
    if args.resolve and not args.cfg:
        raise UserError("--resolve goes with --cfg job.")
    settings = resolve(_request(args))
    if args.cfg:
        say((settings.config if args.resolve else settings.written).rstrip())
        return 0
    with closing(open_executor(settings)) as executor:
        # The workers are starting up meanwhile.
        from clusterboard.harness.cli.printing import print_answer
        from clusterboard.harness.report.folder import results_folder
        from clusterboard.harness.sweep import dry_run, sweep

        if args.dry_run:
            dry_run(settings, executor)
            return 0
        standings = sweep(settings, executor, args.began)
    print_answer(standings)
    note(f"Results are in {results_folder(standings.name)}; open report.html.")
    return 0 if (standings.runs["status"] == "ok").any() else 1


def _request(args: argparse.Namespace) -> Request:
    data = [given for given in args.arguments if given == "-" or os.path.exists(given)]  # noqa: PTH110
    overrides = [argument for argument in args.arguments if argument not in data]
    for argument in overrides:
        if "=" not in argument and not re.fullmatch(r"~[\w.@][\w.@/-]*", argument):
            raise UserError(
                f"There is no file or folder {argument!r}. Check the path; a built-in dataset is "
                "chosen with dataset=NAME."
            )
    reading = {k: v for k, v in asdict(reading_options(args)).items() if v not in (None, ())}
    return Request(
        data,
        overrides + ["retry=true"] * args.retry,
        reading,
        args.name,
        args.workers,
        args.tracking_uri,
        args.config_dir,
        args.config,
        config_name=args.config_name,
    )
