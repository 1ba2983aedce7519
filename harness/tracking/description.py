"""The winners and the verdicts in Markdown, for the experiment's page and the summary run's."""

import re

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.plain import cell
from clusterboard.harness.output.wording import counted, parameter_text
from clusterboard.harness.records import Record
from clusterboard.harness.tracking.views import BOARD, PLOTS, dataset_view, run_link, runs_link

NOTE = "mlflow.note.content"
_ROOM = 4400
"""Older servers take 5,000 characters."""
_SEAL = "\n\n[//]: # (Clusterboard keeps this text up to date until you edit it. {})"
_EVIDENCE = {
    "clear": "The data has clear clusters.",
    "weak": "The evidence of clusters is weak.",
    "none": "There is no evidence of clusters: do not act on these groups.",
}


def describe(standings: Standings, experiment_id: str, summary_run: str) -> str:
    """The UI shows the first line, and folds the others."""
    report = f"[Report]({run_link(experiment_id, summary_run, 'report.html')})"
    if len(standings.datasets) == 1:
        board, plots = runs_link(experiment_id), runs_link(experiment_id, PLOTS, charts=True)
        finding = _finding(standings, standings.datasets[0])
        return _sealed(f"{finding} [Leaderboard]({board}) · [Plots]({plots}) · {report}")
    links: list[str] = []
    findings: list[str] = []
    for dataset in standings.datasets:
        board = runs_link(experiment_id, dataset_view(BOARD, dataset, standings))
        links.append(f"[{_text(dataset)}]({board})")
        findings.append(f"- {_text(dataset)}: {_finding(standings, dataset)}")
        if sum(map(len, links + findings)) > _ROOM:
            links[-1] = f"{len(standings.datasets) - len(links) + 1} more in the menu of views"
            findings.pop()
            break
    return _sealed(f"{report} · Leaderboards: {' · '.join(links)}\n\n" + "\n".join(findings))


def is_ours(note: str | None) -> bool:
    """Whether there is no description, or one of ours that nobody has edited."""
    return note is None or note == _sealed(note.rpartition("\n\n")[0])


def _sealed(text: str) -> str:
    return text + _SEAL.format(digest(text)[:8])


def _finding(standings: Standings, dataset: str) -> str:
    winner, answer = standings.winner(dataset), standings.answer(dataset)
    words = [f"{_run(standings.records[winner])} wins." if winner else "No run can win."]
    if evidence := standings.summary.verdicts[dataset].trust.get("evidence"):
        words.append(_EVIDENCE[evidence])
    if answer and answer.run_id != winner:
        words.append(f"You picked {_run(answer)}.")
    return " ".join(words)


def _run(record: Record) -> str:
    spec, clusters = record.spec, int(record.outcome.metrics["n_clusters"])
    how = ", ".join(filter(None, [spec.scaler, parameter_text(spec.params)[:80]]))
    return f"**{_text(spec.algorithm)}** ({_text(how)}) with {counted(clusters, 'cluster')}"


def _text(text: str) -> str:
    """MLflow's Markdown does not know a backslash before every sign, but reads entities."""
    return re.sub(r"[\\`*_\[\]<>|&~$:@#]", lambda sign: f"&#{ord(sign[0])};", cell(text))
