"""`clusterboard list`."""

import argparse
from pathlib import Path

import yaml

from clusterboard.harness.config.groups import GROUPS, options, user_folder
from clusterboard.harness.output.terminal import say
from clusterboard.metrics.catalogue import METRICS

_BETTER = {1: "higher is better", -1: "lower is better", 0: "cannot rank"}


def execute(args: argparse.Namespace) -> int:
    folder = user_folder(args.config_dir)
    for group in GROUPS:
        lines = {name: _about(file) for name, file in options(group, folder).items()}
        if group == "metric":
            ours = {name: f"{m.about} ({_BETTER[m.direction]})" for name, m in METRICS.items()}
            lines = ours | lines
        say(f"{group}s:")
        for name, about in lines.items():
            say(f"  {name:<25} {about}")
        say()
    return 0


def _about(file: Path) -> str:
    try:
        content = yaml.safe_load(file.read_bytes())
        return str(content.get("_about_") or content.get("_target_") or file)
    except (yaml.YAMLError, OSError, AttributeError):
        return f"{file} cannot be read"
