"""Filling in `${...}`, and telling which values come from the environment."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import Container, DictConfig, OmegaConf
from omegaconf.errors import GrammarParseError, OmegaConfBaseException

from clusterboard.harness.config.documents import Tree
from clusterboard.harness.errors import UserError

_ENVIRONMENT = re.compile(r"(\$\{\s*)oc\.env(?=\s*:)")
_REFERENCE = re.compile(r"(?<!\\)\$\{\s*(?:oc\.select:\s*)?(\.*)([\w.-]+)\s*(?:,[^{}]*)?\}")
Place = tuple[Any, ...]


class Filler:
    """The values of a tree, each filled in when it is asked for."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        if "${" in repr(tree):
            if not OmegaConf.has_resolver("now"):
                setup_globals()
            try:
                self._config = OmegaConf.create(tree)
            except GrammarParseError as error:
                raise UserError(
                    rf"{error.full_key} has a broken ${{. As text it is \${{."
                ) from None
            self._sealed = OmegaConf.create(_sealed(tree))

    def written(self, key: str) -> Any:
        """What stands at a key, with nothing filled in."""
        return self._tree[key]

    def value(self, *place: Any) -> Any:
        """What stands at the keys `place`."""
        written = _at(self._tree, place)
        if written == "???":
            raise UserError(f"{_dotted(place)} is ???, so it needs a value. Give it one.")
        if isinstance(written, dict):
            return {key: self.value(*place, key) for key in written}
        if "${" not in repr(written):
            return written
        try:
            return _resolved(self._config, place)
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0]
            if self.private(*place) and "not found" not in cause:  # It may quote the value.
                cause = "check the interpolation, and the variable that it names"
            raise UserError(f"Cannot fill in {_dotted(place)}: {cause}") from None

    def private(self, *place: Any) -> bool:
        """Whether the value needs the environment, by however many references."""
        if "${" not in repr(_at(self._tree, place)):
            return False
        try:
            _resolved(self._sealed, place)
        except OmegaConfBaseException as error:
            return "_sealed_" in str(error)
        return False

    @contextmanager
    def discreetly(self) -> Iterator[None]:
        """An error names the variable where it would quote its value."""
        try:
            yield
        except UserError as error:
            for name, value in variables(self._tree).items():
                said = f"${name}"
                if value[-1].isdigit() and not value[0].isalpha():
                    said = f"the text of {said}; '${{oc.decode:${{oc.env:{name}}}}}' reads a number"
                error.args = (str(error).replace(repr(value), said),)
            raise

    def public(self, *place: Any) -> Any:
        """The value as config that stands alone: filled in, but for the environment's part."""
        written = _at(self._tree, place)
        if isinstance(written, dict):
            return {key: self.public(*place, key) for key in written}
        if isinstance(written, list):
            return [self.public(*place, index) for index in range(len(written))]
        if not self.private(*place):
            return written if written == "???" else literal(self.value(*place))

        def referred(match: re.Match[str]) -> Any:
            start = place[: -len(match[1])] if match[1] else ()
            keys = (int(key) if key.isdigit() else key for key in match[2].split("."))
            try:
                return self.public(*start, *keys)
            except (LookupError, TypeError):  # It is absent, or lies behind another reference.
                return match[0]

        if whole := _REFERENCE.fullmatch(written):
            return referred(whole)
        return _REFERENCE.sub(lambda match: str(referred(match)), written)


def detached(config: Container) -> Any:
    """A node of the caller's config, which may refer to the rest of it, as a tree of its own."""
    place: Place = ()
    root = config
    while (parent := root._get_parent_container()) is not None:
        place, root = (root._key(), *place), parent
    whole: Any = OmegaConf.to_container(root)
    return Filler(whole).public(*place)


def variables(tree: Tree) -> dict[str, str]:
    """Those of the environment that the tree names, with their values."""
    names = re.findall(r"oc\.env\s*:\W*(\w+)", repr(tree))
    return {name: value for name in names if (value := os.environ.get(name))}


def refers(text: str, key: str) -> bool:
    """Whether an interpolation in the text may draw on a top-level key."""
    return bool(re.search(rf"\$\{{([\w.]+:)?[\s.]*{re.escape(key)}\b", text))


def literal(value: Any) -> Any:
    """A path or a column's name is text, even if it looks like an interpolation."""
    return _each_text(value, lambda text: text.replace("${", r"\${"))


def _sealed(tree: Tree) -> Any:
    """With a resolver that does not exist in the place of `oc.env`."""
    return _each_text(tree, lambda text: _ENVIRONMENT.sub(r"\1_sealed_", text))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _at(tree: Any, place: Place) -> Any:
    for key in place:
        tree = tree[key]
    return tree


def _resolved(config: DictConfig, place: Place) -> Any:
    found = _at(config, place)
    return OmegaConf.to_container(found, resolve=True) if OmegaConf.is_config(found) else found


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))
