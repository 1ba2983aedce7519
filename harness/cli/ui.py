"""`clusterboard ui`."""

import argparse
import webbrowser
from contextlib import suppress

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.plain import cell
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.publishing import show_ranking
from clusterboard.harness.tracking.server import running_server, serving
from clusterboard.harness.tracking.summaries import load_standings, summary_run
from clusterboard.harness.tracking.views import BOARD, PLOTS, TRIALS, run_link, runs_link, views

_LISTED = 12
"""Links of each kind. MLflow's own menus have the rest."""


def execute(args: argparse.Namespace) -> int:
    with reading(args.tracking_uri, args.name) as experiment:
        links = _own_links(experiment) + _other_links(experiment)
    location = experiment.store.location
    if address := running_server(location, experiment.info, args.port):
        _show(address, links, args.no_browser)
        return 0
    with suppress(KeyboardInterrupt), serving(location, args.port) as (address, server):
        _show(address, links, args.no_browser)
        note("Press Ctrl-C to stop the server.")
        return server.wait()
    return 0


def _own_links(experiment: Experiment) -> list[tuple[str, str]]:
    """Runs may have been deleted since the sweep, so the views are brought up to date first."""
    number = experiment.info.experiment_id
    try:
        standings = load_standings(experiment)
    except UserError as error:
        note(str(error))
        return [("Runs", runs_link(number, None))]
    try:
        show_ranking(experiment, standings)
    except UserError as error:  # One who may only read still gets the links.
        note(f"The views may be out of date. {error}")
    links = [
        ("Leaderboard", runs_link(number)),
        ("Charts", runs_link(number, charts=True)),
        ("Plots", runs_link(number, PLOTS, charts=True)),
        ("Summary", run_link(number, summary_run(experiment))),
    ]
    saved = views(standings)
    for kind in (BOARD, TRIALS):
        own = [view for view in saved if view.key.startswith(f"{kind}-")]
        links += [
            (view.title, runs_link(number, view.key, kind == TRIALS)) for view in own[:_LISTED]
        ]
    return links


def _other_links(experiment: Experiment) -> list[tuple[str, str]]:
    others = [one for one in experiment.store.experiments() if one.name != experiment.name]
    others.sort(key=lambda one: one.creation_time or 0, reverse=True)
    return [(f"Experiment {one.name}", runs_link(one.experiment_id)) for one in others[:_LISTED]]


def _show(address: str, links: list[tuple[str, str]], no_browser: bool) -> None:
    for title, link in links:
        say(f"{cell(title)}: {address}/{link}")
    if not no_browser:
        webbrowser.open(f"{address}/{links[0][1]}")
