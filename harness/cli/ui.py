"""`clusterboard ui`."""

import argparse
import webbrowser
from contextlib import suppress

from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.server import serving
from clusterboard.harness.tracking.views import trial_views, view_link


def execute(args: argparse.Namespace) -> int:
    with reading(args.tracking_uri, args.name) as experiment:
        experiment.open()
    location = experiment.store.location
    if location.uri.startswith(("http://", "https://")):
        _show(str(location), experiment, args)
        return 0
    with suppress(KeyboardInterrupt), serving(location, args.port) as (address, server):
        _show(address, experiment, args)
        note("Press Ctrl-C to stop the server.")
        return server.wait()
    return 0


def _show(address: str, experiment: Experiment, args: argparse.Namespace) -> None:
    number = experiment.info.experiment_id
    say(f"Leaderboard: {view_link(address, number)}")
    say(f"Charts: {view_link(address, number, charts=True)}")
    for view, title in trial_views(experiment).items():
        say(f"{title}: {view_link(address, number, view, charts=True)}")
    if not args.no_browser:
        webbrowser.open(view_link(address, number))
