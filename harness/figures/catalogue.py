"""Every figure, declared once by name, for the report and for export."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import anonymous
from clusterboard.harness.errors import UserError
from clusterboard.harness.figures import classes, clusters, comparison, components, features, search
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.figures.projection import drawing_space
from clusterboard.harness.figures.sheet import HALF, Drawing, save, styled
from clusterboard.harness.leaderboard.findings import Findings

FORMATS = ("png", "svg", "pdf")
Source = TypeVar("Source", Dataset, Findings)


@dataclass(frozen=True)
class Declared(Generic[Source]):
    """`draw` takes the source and the scoring space, and gives None where it does not apply."""

    section: str | None
    """The report's section; None for a figure that is only exported."""
    title: str
    draw: Callable[[Source, Space], Drawing | None]


DATA_FIGURES: dict[str, Declared[Dataset]] = {
    "classes": Declared("data", "Classes", classes.class_sizes),
    "scree": Declared("data", "Variance by component", components.scree),
    "components": Declared("data", "Principal components", components.component_views),
    "scalers": Declared("data", "The effect of each scaler", components.scaler_effects),
    "histograms": Declared("data", "Distributions", features.histograms),
    "box_plots": Declared("data", "Box plots", features.box_plots),
    "correlations": Declared("data", "Correlations", features.correlations),
    "leading_correlations": Declared(
        "data", "Correlations up close", features.leading_correlations
    ),
    "outliers": Declared("data", "Outliers by feature", features.outliers),
}
RESULT_FIGURES: dict[str, Declared[Findings]] = {
    "pca": Declared("winner", "PCA view", clusters.winner_view),
    "profile": Declared("clusters", "What sets the clusters apart", clusters.profile_heatmap),
    "silhouette": Declared("clusters", "Silhouettes", clusters.winner_silhouettes),
    "contingency": Declared("clusters", "Clusters against classes", clusters.contingency),
    "metrics": Declared("comparison", "Metrics by algorithm", comparison.metrics_by_algorithm),
    "agreement": Declared("comparison", "Agreement between partitions", comparison.agreement),
    "memberships": Declared("comparison", "Ambiguity of fuzzy memberships", clusters.memberships),
    "k_scan": Declared("search", "Indices against k", search.k_scan),
    "k_distance": Declared("search", "DBSCAN's k-distance curve", search.k_distance),
    "bandwidth_scan": Declared("search", "Mean shift's bandwidth", search.bandwidth_scan),
    "fuzzifier_scan": Declared("search", "Fuzzy c-means' fuzzifier", search.fuzzifier_scan),
    "history": Declared("search", "Optuna's history", search.history),
    "pareto": Declared("search", "Pareto front", search.pareto_front),
    "pca_by_algorithm": Declared(None, "PCA views", clusters.algorithm_views),
    "silhouette_by_algorithm": Declared(None, "Silhouettes", clusters.algorithm_silhouettes),
}
NAMES = (*DATA_FIGURES, *RESULT_FIGURES)


def data_figures(dataset: Dataset, scoring_scaler: str) -> list[Picture]:
    """The report's figures that need no runs."""
    return _pictures(
        DATA_FIGURES.items(), anonymous(dataset), drawing_space(dataset, scoring_scaler)
    )


def result_figures(findings: Findings, part: int = 0, parts: int = 1) -> list[Picture]:
    """Share number `part` (from 0) of `parts` of the report's other figures."""
    figures = list(RESULT_FIGURES.items())[part::parts]
    return _pictures(figures, _anonymous(findings), _space(findings))


def export_figures(
    findings: Findings, folder: Path | str, format: str, names: Sequence[str] | None = None
) -> list[Path]:
    """Write the named figures (by default all) that apply as `folder/NAME.format`."""
    if format not in FORMATS:
        raise UserError(f"Figures cannot be saved as {format!r}. Use {', '.join(FORMATS)}.")
    for name in names or ():
        if name not in NAMES:
            raise UserError(f"There is no figure {name!r}. The figures are {', '.join(NAMES)}.")
    findings, space, paths = _anonymous(findings), _space(findings), []
    Path(folder).mkdir(parents=True, exist_ok=True)
    with styled(format):
        for name in NAMES if names is None else names:
            if name in DATA_FIGURES:
                drawing = DATA_FIGURES[name].draw(findings.dataset, space)
            else:
                drawing = RESULT_FIGURES[name].draw(findings, space)
            if drawing is not None:
                paths.append(Path(folder) / f"{name}.{format}")
                paths[-1].write_bytes(save(drawing.figure, format))
    return paths


def _anonymous(findings: Findings) -> Findings:
    return replace(findings, dataset=anonymous(findings.dataset))


def _space(findings: Findings) -> Space:
    return drawing_space(findings.dataset, findings.scoring_scaler)


def _pictures(
    figures: Iterable[tuple[str, Declared[Source]]], source: Source, space: Space
) -> list[Picture]:
    pictures = []
    with styled("svg"):
        for name, declared in figures:
            if declared.section and (drawing := declared.draw(source, space)):
                words = name, declared.section, declared.title, drawing.caption
                svg, wide = save(drawing.figure, "svg"), bool(drawing.figure.get_figwidth() > HALF)
                pictures.append(Picture(*words, svg, wide, NAMES.index(name)))
    return pictures
