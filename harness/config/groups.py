"""The options of each config group: ours, and those in the user's folder, which win."""

from pathlib import Path

from clusterboard.harness.errors import UserError

BUILT_IN = Path(__file__).resolve().parents[2] / "conf"
GROUPS = ("dataset", "scaler", "algorithm", "metric", "experiment")
CHOSEN = GROUPS[:3]
"""The groups whose options a key of the same name chooses."""
DEFINING = {"_target_", "_labels_", "path"}
"""An option needs one of these keys."""
Files = dict[str, dict[str, Path]]
"""Each group's options."""


def user_folder(config_dir: str | Path | None) -> Path:
    """The user's conf/ folder, which need not exist unless it was asked for."""
    if config_dir is not None and not Path(config_dir).is_dir():
        raise UserError(f"--config-dir {config_dir} is not a folder.")
    return Path(config_dir or "conf")


def options(group: str, folder: Path) -> dict[str, Path]:
    """The YAML file of each option."""
    return {
        file.stem: file
        for root in (BUILT_IN, folder)
        for file in sorted((root / group).glob("[!.]*.y*ml"))
    }
