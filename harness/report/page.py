"""report.html: one page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.figures.captions import settings, shorten
from clusterboard.harness.figures.entries import winner
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.figures.projection import drawing_space
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.output.wording import counted, number, percent
from clusterboard.harness.report import tables, verdict


def render_report(
    name: str,
    command: str,
    sections: Sequence[tuple[Findings, Sequence[Picture]]],
    comparison: Sequence[Picture] = (),
) -> str:
    """The page. Among several datasets, one without pictures gets its verdict and tables alone."""
    datasets = [
        _dataset(findings, pictures, brief=len(sections) > 1 and not pictures)
        for findings, pictures in sections
    ]
    template = _environment().get_template("report.html")
    return template.render(name=name, command=command, datasets=datasets, comparison=comparison)


def _dataset(findings: Findings, pictures: Sequence[Picture], brief: bool) -> dict[str, Any]:
    best, dataset = winner(findings), findings.dataset
    space = drawing_space(dataset, findings.scoring_scaler)
    profiles = tables.profiles(findings, space, entries=1 if brief else None)
    view = {
        "name": dataset.name,
        "shape": dataset.X.shape,
        "brief": brief,
        "scoring_scaler": findings.scoring_scaler,
        "seeds": findings.runs["seed"].nunique(),
        "headline": verdict.headline(findings),
        "summary": verdict.summary(findings),
        "notices": verdict.notices(findings),
        "evidence": verdict.EVIDENCE.get(findings.trust.get("evidence", "")),
        "winner": None,
        "columns": tables.metric_columns(findings),
        "entries": findings.leaderboard.to_dict("records"),
        "profiles": {run: table.to_dict("records") for run, table in profiles.items()},
        "plots": findings.plots,
        "budgets": tables.budgets(findings),
        "preferred_k": findings.trust.get("preferred_k", []),
        "reading": summary_lines(replace(dataset, reading=dataset.reading | {"notes": []})),
        "pictures": sorted(pictures, key=lambda picture: picture.order),
    }
    if best is None:
        return view
    table = profiles[best["run_id"]]
    return view | {
        "winner": best.to_dict(),
        "trust": verdict.trust_checks(findings, best),
        "checklist": verdict.checklist(findings, best, table),
        "described": tables.described_columns(findings, best, table),
    }


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _index(value: float) -> str:
    """Three decimals, so that a column of indices lines up."""
    return f"{value:.3f}" if abs(value) < 100 else number(value)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("clusterboard.harness.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = counted, _data_uri, _index, number, percent, settings, shorten
    environment.filters.update({write.__name__.lstrip("_"): write for write in filters})
    environment.tests["known"] = pd.notna
    return environment
