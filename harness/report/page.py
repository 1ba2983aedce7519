"""report.html: one page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from clusterboard.harness.data.contrasts import Traits
from clusterboard.harness.data.disclosure import Audit, overall_rows, without_arrays
from clusterboard.harness.data.profile import Profile
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.data.scaling import built_in_scalers
from clusterboard.harness.figures.captions import settings
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.figures.projection import Projection, drawing_space
from clusterboard.harness.leaderboard.alternatives import offers, pick_command
from clusterboard.harness.leaderboard.caveats import LABELS_HELPED, caveats
from clusterboard.harness.leaderboard.columns import preferred_counts
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.wording import (
    counted,
    in_words,
    index,
    metric_name,
    number,
    percent,
)
from clusterboard.harness.report import panels, tables
from clusterboard.harness.report.checks import checks
from clusterboard.harness.report.files import repeat_command
from clusterboard.harness.report.verdict import conclusion, method, tied_algorithms

if TYPE_CHECKING:
    from clusterboard.harness.compare.comparison import Comparison


def render_report(
    standings: Standings,
    pictures: Mapping[str, Sequence[Picture]],
    comparison: "Comparison | None" = None,
    planes: Mapping[str, Projection] | None = None,
) -> str:
    """The page. A dataset that `pictures` does not name is shown in brief.

    `planes` are the datasets' PCA views, where a worker has found them already.
    """
    standings = replace(standings, runs=_safe(standings.runs), entries=_safe(standings.entries))
    datasets = [
        _dataset(standings, name, pictures.get(name), (planes or {}).get(name))
        for name in standings.datasets
    ]
    template = _environment().get_template("report.html")
    return template.render(
        name=standings.name,
        command=repeat_command(standings.name),
        objective=standings.summary.rules.objectives[0],
        scoring_scaler=standings.summary.scoring_scaler,
        own_scaler=standings.summary.scoring_scaler not in built_in_scalers(),
        datasets=datasets,
        caveats=caveats(standings, standings.datasets),
        comparison=comparison,
    )


def compile_templates() -> None:
    """This takes as long as filling them in, and needs no results."""
    for name in _environment().list_templates():
        _environment().get_template(name)


def _safe(runs: pd.DataFrame) -> pd.DataFrame:
    """A local store keeps a failure's whole reason, which may quote rows."""
    return runs.assign(reason=runs["reason"].map(without_arrays, na_action="ignore"))


def _dataset(
    standings: Standings, name: str, pictures: Sequence[Picture] | None, plane: Projection | None
) -> dict[str, Any]:
    table, trust = standings.table(name), standings.summary.verdicts[name].trust
    runs, brief = standings.runs[standings.runs["dataset"] == name], pictures is None
    return _answer(standings, name, brief, plane) | {
        "name": name,
        "table": table,
        "brief": brief,
        "pick": pick_command(standings, name),
        "picked": standings.picked(name),
        "conclusion": conclusion(standings, name),
        "tied": tied_algorithms(standings, name),
        "columns": tables.metric_columns(standings, name),
        "entries": tables.entries(standings, name, brief),
        "budgets": tables.budgets(runs),
        "preferred": preferred_counts(trust),
        "reading": summary_lines(table, notes=False),
        "pictures": sorted(pictures or (), key=lambda picture: picture.order),
    }


def _answer(
    standings: Standings, name: str, brief: bool, plane: Projection | None
) -> dict[str, Any]:
    """The answer's panel and checks, and a panel for each other choice."""
    found = offers(standings, name, alone=brief)
    if not found:
        return {"panels": [], "checks": []}
    table, trust = standings.table(name), standings.summary.verdicts[name].trust
    answer, *others = found
    space = drawing_space(table, standings.summary.scoring_scaler)
    if plane:
        space.adopt(Projection, plane)
    audit, overall = Audit([offer.labels for offer in found]), overall_rows(answer.labels)
    traits = Traits(table, overall)
    audit.admits(overall)
    profile = Profile(table, traits, answer.labels, standings.names(name))
    shown = [panels.panel(answer, profile, space, panels.BRIEF if brief else panels.FULL, audit)]
    for offer in others:
        other = Profile(table, traits, offer.labels)
        shown.append(panels.panel(offer, other, space, panels.BRIEF, audit))
    return {"panels": shown, "overall": len(overall), "checks": checks(answer.run, profile, trust)}


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("clusterboard.harness.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = counted, _data_uri, in_words, index, method, metric_name, number, percent, settings
    environment.filters.update({write.__name__.lstrip("_"): write for write in filters})
    environment.tests["known"] = pd.notna
    environment.globals.update(VIEW=panels.VIEW, LABELS_HELPED=LABELS_HELPED)
    return environment
