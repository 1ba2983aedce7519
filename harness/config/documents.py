"""Reading one YAML file of the config. Hydra composes those that have a `defaults` list."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from clusterboard.harness.config.groups import BUILT_IN, CHOSEN, GROUPS
from clusterboard.harness.config.hydra_settings import refusal
from clusterboard.harness.errors import UserError

Tree = dict[str, Any]

_PRIMARY, _FILE = "_primary_", "_file_"
_CHOICE = re.compile(rf"(?:override |optional )*/?({'|'.join(CHOSEN)})")
_LOCK = threading.Lock()


def document(file: Path | None, group: str, folder: Path, overrides: Sequence[str] = ()) -> Tree:
    """The file's mapping, composed, with interpolations left as they are.

    `group` is empty for a whole config. `overrides` choose from the user's own config groups.
    """
    content = _load(file, group) if file else {}
    if "defaults" not in content and not overrides:
        return content  # Hydra would find the same, a tenth of a second later.
    roots = [*([file.parent] if file and not group else []), folder, BUILT_IN]
    name = f"{group}/{_FILE}".lstrip("/")
    virtual = {_PRIMARY: {"defaults": [f"{name}@_global_", "_self_"]}, name: content}
    try:
        with _own_hydra(_source(roots, virtual)):
            composed: Any = OmegaConf.to_container(compose(_PRIMARY, list(overrides)))
    except RecursionError:
        raise UserError(f"The `defaults` of {file} lead back to it. Rename one file.") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = str(error) or str(error.__cause__)
        cause = " ".join(cause.partition("Config search path:")[0].split())
        cause = cause.replace(_FILE, file.stem if file else "the command")
        raise UserError(f"Cannot compose {file or 'the config'}: {cause}") from error
    return dict(composed)


def choices(file: Path) -> Tree:
    """The option that a config's own `defaults` list takes from each group that it names."""
    entries = [entry for entry in _load(file, "").get("defaults", []) if isinstance(entry, dict)]
    return {key.split()[-1].lstrip("/"): entry[key] for entry in entries for key in entry}


def default_settings() -> Tree:
    """Every setting of a sweep, with its default."""
    return _load(BUILT_IN / "config.yaml", "")


def _load(file: Path, group: str) -> Tree:
    try:
        loaded = OmegaConf.to_container(OmegaConf.load(file), resolve=False)
    except (OSError, UnicodeError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise UserError(f"Cannot read {file}: {' '.join(str(error).split())}") from error
    if not isinstance(loaded, dict):
        raise UserError(f"{file} must hold `key: value` lines.")
    content = {str(key): value for key, value in loaded.items() if key != "_about_"}
    if "hydra" in content:
        raise refusal("hydra", content["hydra"])
    return content if group in GROUPS and group != "experiment" else _as_preset(content)


def _as_preset(content: Tree) -> Tree:
    """Dotted keys are nested. An entry such as `override /algorithm: [a, b]` becomes a key, since
    options compete side by side, where Hydra would merge them."""
    preset: Tree = {}
    entries = content.pop("defaults", [])
    for entry in entries if isinstance(entries, list) else [entries]:
        key, value = next(iter(entry.items())) if entry and isinstance(entry, dict) else ("", None)
        if "hydra/" in key:
            raise refusal(key[key.index("hydra/") :])
        if choice := _CHOICE.fullmatch(key):
            if choice[1] in content:
                raise UserError(
                    f"{choice[1]} is both in `defaults` and a key. Keep one; an option's own "
                    "settings go under its name, as in `kmeans: {n_init: 3}`."
                )
            preset[choice[1]] = value
        else:
            preset.setdefault("defaults", []).append(entry)
    if preset.get("defaults") == ["_self_"]:
        del preset["defaults"]
    for key, value in content.items():
        if "." in key and not isinstance(value, dict):
            key, _, leaf = key.rpartition(".")
            value = {leaf: value}
        both = isinstance(value, dict) and isinstance(preset.get(key), dict)
        preset[key] = preset[key] | value if both else value
    return preset


def _source(roots: Sequence[Path], virtual: dict[str, Tree]) -> type[ConfigSource]:
    """Hydra's view of the folders, of which the first that has a file wins."""

    def find(path: str) -> Path | None:
        files = (root / f"{path}{suffix}" for root in roots for suffix in (".yaml", ".yml", ""))
        return next((file for file in files if file.is_file()), None)

    class Folders(ConfigSource):
        @staticmethod
        def scheme() -> str:
            return "file"

        def __init__(self, provider: str, path: str) -> None:
            super().__init__(provider, "file://")

        def load_config(self, config_path: str) -> ConfigResult:
            group, file = config_path.rpartition("/")[0], find(config_path)
            header = self._get_header_dict(file.read_text("utf-8", "replace") if file else "")
            if group == "experiment":
                header["package"] = "_global_"
            content = _load(file, group) if file else virtual[config_path]
            return ConfigResult(self.provider, str(file), OmegaConf.create(content), header)

        def is_group(self, config_path: str) -> bool:
            return any((root / config_path).is_dir() for root in roots)

        def is_config(self, config_path: str) -> bool:
            return config_path in virtual or find(config_path) is not None

        def available(self) -> bool:
            return True

        def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
            return sorted({f.stem for root in roots for f in (root / config_path).glob("*.y*ml")})

    return Folders


@contextmanager
def _own_hydra(source: type[ConfigSource]) -> Iterator[None]:
    """Hydra keeps its state in singletons. The caller's, as under @hydra.main, stand aside."""
    from hydra._internal.sources_registry import SourcesRegistry

    with _LOCK:
        shared: dict[type, Any] = {Plugins: Plugins.instance(), ConfigStore: ConfigStore.instance()}
        sources = SourcesRegistry.instance().types | {"file": source}
        theirs, Singleton._instances = Singleton._instances, shared
        try:
            SourcesRegistry.instance().types = sources
            with initialize_config_dir(str(BUILT_IN), version_base="1.3"):
                yield
        finally:
            Singleton._instances = theirs
