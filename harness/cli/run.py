"""`clusterboard run`."""

import argparse
import os
from contextlib import closing
from dataclasses import asdict

from clusterboard.harness.cli.arguments import reading_options
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Settings
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.workers import open_executor
from clusterboard.harness.workers.executor import Executor


def execute(args: argparse.Namespace) -> int:
    settings = resolve(_request(args))
    with closing(open_executor(settings)) as executor:
        # The workers are starting up meanwhile.
        from clusterboard.harness.cli.printing import print_answer
        from clusterboard.harness.report.folder import results_folder
        from clusterboard.harness.sweep import sweep

        if args.dry_run:
            _print_plan(settings, executor)
            return 0
        standings = sweep(settings, executor)
    print_answer(standings)
    note(f"Results are in {results_folder(standings.name)}; open report.html.")
    return 0 if (standings.runs["status"] == "ok").any() else 1


def _request(args: argparse.Namespace) -> Request:
    data = [given for given in args.arguments if given == "-" or os.path.exists(given)]  # noqa: PTH110
    overrides = [argument for argument in args.arguments if argument not in data]
    for argument in overrides:
        if "=" not in argument:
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
    )


def _print_plan(settings: Settings, executor: Executor) -> None:
    from clusterboard.harness.sweep import plan, read

    searches = plan(settings, read(settings, executor), executor)
    say(settings.config)
    for search in searches:
        axes = " ".join(
            f"{name}={','.join(map(str, axis)) if isinstance(axis, tuple) else axis}"
            for name, axis in search.axes.items()
        )
        kind = f"{settings.sampler} trials" if search.tuned else "in a grid"
        place = f"{search.dataset} {search.scaler.name} {search.algorithm.name} seed={search.seed}"
        say(f"# {place}: {search.size} {kind}: {search.obstacle[1] if search.obstacle else axes}")
    say(f"# {sum(search.size for search in searches)} runs planned")
