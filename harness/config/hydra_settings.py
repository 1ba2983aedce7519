"""Hydra's own settings and flags, which a sweep cannot honour, each with our equivalent."""

from clusterboard.harness.errors import UserError

_FOLDER = "Results go to results/NAME/ and the store: use --name and --tracking-uri."
_INSTEAD = {
    "launcher": "Use --workers N here, or scheduler=tcp://... for a Dask cluster.",
    "sweeper": "Optuna is built in: give an interval(...), with sampler=, trials= or budget=.",
    "mode": "Lists always sweep.",
    "run": _FOLDER,
    "sweep": _FOLDER,
    "output_subdir": _FOLDER,
    "job": "Name a sweep with --name. It runs in the working folder and its environment.",
    "searchpath": "Use --config-dir DIR.",
    "--info": "Use `clusterboard list`, --cfg job or --dry-run.",
    "--hydra-help": "Use --help.",
    "--package": "--cfg job prints the whole config.",
    "--run": "Leave it out: lists always sweep.",
    "--experimental-rerun": "Use --config results/NAME/config.yaml.",
    "--shell-completion": "`clusterboard list` shows the options.",
}
_SHORT = {"-i": "--info", "-p": "--package", "-r": "--run", "-sc": "--shell-completion"}
FLAGS = (*(key for key in _INSTEAD if key.startswith("-")), *_SHORT)


def refusal(key: str, value: object = None) -> UserError:
    """For a key such as `hydra/launcher` or `hydra.run.dir`, or one of `FLAGS`."""
    if isinstance(value, dict) and value:
        key = f"{key}.{next(iter(value))}"
    topic = key.replace("/", ".").removeprefix("hydra.").partition(".")[0]
    instead = _INSTEAD.get(
        _SHORT.get(topic, topic), "Leave it out: Hydra only composes the config."
    )
    return UserError(f"Hydra's {key} has no effect here. {instead}")
