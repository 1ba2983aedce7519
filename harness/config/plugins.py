"""What a `_target_` names: an installed object, or one in a .py file beside the YAML file."""

import ast
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, spec_from_loader
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.errors import UserError

INSTANTIATION = ("_args_", "_convert_", "_recursive_", "_partial_")
"""Hydra's keys that say how a `_target_` is called."""


@dataclass(frozen=True)
class Target:
    """A dotted path, with the text of the user's files, so that it loads on any worker."""

    path: str
    sources: Mapping[str, str] = field(default_factory=dict)
    nested: Mapping[str, "Target"] = field(default_factory=dict)
    """The targets within its arguments, by path."""
    how: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Its keys of `INSTANTIATION`."""

    def __call__(self, /, *args: Any, **arguments: Any) -> Any:
        """Call it. A list becomes a tuple where the default is one, as scikit-learn demands."""
        if self.nested or self.how:
            first, arguments = self._instantiated(arguments)
            args = *first, *args
        function = self.load()
        for name, value in arguments.items():
            parameter = isinstance(value, list) and inspect.signature(function).parameters.get(name)
            if parameter and isinstance(parameter.default, tuple):
                arguments[name] = tuple(value)
        return function(*args, **arguments)

    def _instantiated(self, arguments: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Hydra builds the objects among the arguments, from targets that we have loaded."""
        from hydra.errors import InstantiationException
        from hydra.utils import instantiate
        from omegaconf import OmegaConf

        from clusterboard.harness.config.interpolation import literal

        def loaded(value: Any) -> Any:
            if isinstance(value, list):
                return [loaded(item) for item in value]
            if not isinstance(value, dict):
                return value
            return {
                key: self.nested[item].__call__ if key == "_target_" and built else loaded(item)
                for key, item in value.items()
            }

        built = self.how.get("_recursive_", True)
        node = {"_convert_": "all", **loaded(literal({**self.how, **arguments}))}
        node |= {"_target_": _arguments, "_partial_": False}
        try:
            found = instantiate(OmegaConf.create(node, flags={"allow_objects": True}))
        except InstantiationException as error:
            raise error.__cause__ or ValueError(str(error)) from None
        return found[0], found[1]

    def load(self) -> Any:
        """The class or function."""
        module, _, attribute = self.path.partition(".")
        try:
            if not self.sources:
                return resolve_name(self.path)
            return getattr(_run_sources(module, tuple(self.sources.items())), attribute)
        except Exception as error:
            remedy = "Check its name and its code."
            if isinstance(error, ModuleNotFoundError):
                remedy = "Install that package, or put its .py file beside the YAML file."
            raise UserError(
                f"Cannot load _target_ {self.path!r}: {type(error).__name__}: {error}. {remedy}"
            ) from error

    def code(self) -> str:
        """A hash that changes when a plug-in's source does. Our own code has revision numbers."""
        if self.nested or self.how:
            inner = {path: target.code() for path, target in self.nested.items()}
            return digest(Target(self.path, self.sources).code(), inner, self.how)
        loaded = self.load()
        package = self.path.partition(".")[0]
        if self.sources or package == "clusterboard":
            return digest(self.path, self.sources)
        file = getattr(inspect.getmodule(loaded), "__file__", None)
        version = getattr(sys.modules[package], "__version__", None)
        return digest(self.path, version, Path(file).read_bytes().hex() if file else None)


def _arguments(*args: Any, **arguments: Any) -> tuple[Any, dict[str, Any]]:
    return args, arguments


def find_target(declared: Mapping[str, Any], folders: Sequence[Path]) -> Target:
    """The mapping's `_target_`, with those within its other values."""
    how = {key: declared[key] for key in INSTANTIATION if key in declared}
    inner = _targets(list(declared.values())) if how.get("_recursive_", True) else ()
    nested = {found.path: found for found in (_with_sources(path, folders) for path in inner)}
    return replace(_with_sources(declared["_target_"], folders), nested=nested, how=how)


def _targets(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        yield from [value["_target_"]] if "_target_" in value else []
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _targets(item)


def _with_sources(path: object, folders: Sequence[Path]) -> Target:
    """The target, with its .py file from `folders` and those there that the file imports."""
    if not isinstance(path, str) or "." not in path:
        raise UserError(f"_target_ must be a dotted path such as module.Class, not {path!r}.")
    sources: dict[str, str] = {}
    wanted = [path.partition(".")[0]]
    while wanted:
        module = wanted.pop()
        file = next((f for folder in folders if (f := folder / f"{module}.py").is_file()), None)
        if file and module not in sources:
            try:
                sources[module] = decode_source(file.read_bytes())
                wanted += _imports(sources[module])
            except (SyntaxError, UnicodeError) as error:
                raise UserError(f"Cannot load {file}: {error}.") from error
    return Target(path, sources)


def _imports(source: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return names


class _Carried(MetaPathFinder, Loader):
    """Imports modules from text."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.sources else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"{name}.py", "exec"), vars(module))


@cache
def _run_sources(module: str, files: tuple[tuple[str, str], ...]) -> ModuleType:
    """Import the files, and leave their names free: two plug-ins may use the same ones."""
    finder = _Carried(dict(files))
    hidden = {name: sys.modules.pop(name) for name in finder.sources if name in sys.modules}
    sys.meta_path.insert(0, finder)
    try:
        return __import__(module)
    finally:
        # Last in line, it still serves the imports that a plug-in's functions make later.
        sys.meta_path.append(sys.meta_path.pop(sys.meta_path.index(finder)))
        for name in finder.sources:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


def check_names(owner: str, function: Any, names: list[str], also: tuple[str, ...] = ()) -> None:
    """Refuse a parameter that `function` does not take."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    known = [*parameters, *also]
    for name in names:
        if name not in known:
            near = get_close_matches(name, known, n=1)  # The owner's name makes all keys look near.
            hint = f"Did you mean '{owner}.{near[0]}'?" if near else f"It takes {', '.join(known)}."
            raise UserError(f"{owner} has no parameter {name!r}. {hint}")
