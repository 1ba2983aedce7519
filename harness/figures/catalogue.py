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
from clusterboard.harness.output.writing import write_files

FORMATS = ("png", "svg", "pdf")
Source = TypeVar("Source", Dataset, Findings)


@dataclass(frozen=True)
class Declared(Generic[Source]):
    """`draw` takes the source and the scoring space, and gives None where it does not apply."""

    section: str | None
    """The report's section; None for a figure that is only exported."""
    title: str
    draw: Callable[[Source, Space], Drawing | None]
    of_columns: bool = False
    """Whether it shows single columns, which mean nothing in vectors, places and distances."""

    def drawing(self, source: Source, space: Space) -> Drawing | None:
        table = source.dataset if isinstance(source, Findings) else source
        return self.draw(source, space) if table.measured or not self.of_columns else None


DATA_FIGURES: dict[str, Declared[Dataset]] = {
    "classes": Declared("data", "Classes", classes.class_sizes),
    "scree": Declared("data", "Variance by component", components.scree),
    "components": Declared("data", "Principal components", components.component_views),
    "scalers": Declared("data", "The effect of each scaler", components.scaler_effects, True),
    "histograms": Declared("data", "Distributions", features.histograms, True),
    "box_plots": Declared(None, "Box plots", features.box_plots, True),
    "correlations": Declared("data", "Correlations", features.correlations, True),
    "leading_correlations": Declared(
        None, "Correlations up close", features.leading_correlations, True
    ),
    "outliers": Declared("data", "Outliers by feature", features.outliers, True),
}
RESULT_FIGURES: dict[str, Declared[Findings]] = {
    "pca": Declared(None, "PCA view", clusters.answer_view),
    "profile": Declared(None, "What sets the clusters apart", clusters.profile_heatmap, True),
    "silhouette": Declared("clusters", "Silhouettes", clusters.answer_silhouettes),
    "contingency": Declared("clusters", "Clusters against classes", clusters.contingency),
    "metrics": Declared(None, "Metrics by algorithm", comparison.metrics_by_algorithm),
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


def data_figures(
    dataset: Dataset, scoring_scaler: str, space: Space | None = None
) -> list[Picture]:
    """The report's figures that need no runs. `space` is the `drawing_space`, if it is at hand."""
    space = space or drawing_space(dataset, scoring_scaler)
    return _pictures(DATA_FIGURES.items(), anonymous(dataset), space)


def result_figures(
    findings: Findings, part: int = 0, parts: int = 1, space: Space | None = None
) -> list[Picture]:
    """Share number `part` (from 0) of `parts` of the report's other figures."""
    figures = [item for item in RESULT_FIGURES.items() if item[1].section][part::parts]
    return _pictures(figures, _anonymous(findings), space or _space(findings))


def figure_files(
    findings: Findings, format: str, names: Sequence[str] | None = None
) -> dict[str, bytes]:
    """The named figures (by default all) that apply, by the file name `NAME.format`."""
    if format not in FORMATS:
        raise UserError(f"Figures cannot be saved as {format!r}. Use {', '.join(FORMATS)}.")
    for name in names or ():
        if name not in NAMES:
            raise UserError(f"There is no figure {name!r}. The figures are {', '.join(NAMES)}.")
    findings, space, files = _anonymous(findings), _space(findings), {}
    with styled(format):
        for name in NAMES if names is None else names:
            if name in DATA_FIGURES:
                drawing = DATA_FIGURES[name].drawing(findings.dataset, space)
            else:
                drawing = RESULT_FIGURES[name].drawing(findings, space)
            if drawing is not None:
                files[f"{name}.{format}"] = save(drawing.figure, format)
    return files


def export_figures(
    findings: Findings, folder: Path | str, format: str, names: Sequence[str] | None = None
) -> list[Path]:
    """Write `figure_files` into a folder."""
    files = figure_files(findings, format, names)
    write_files(Path(folder), files)
    return [Path(folder, name) for name in files]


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
            if declared.section and (drawing := declared.drawing(source, space)):
                words = name, declared.section, declared.title, drawing.caption
                svg, wide = save(drawing.figure, "svg"), bool(drawing.figure.get_figwidth() > HALF)
                pictures.append(Picture(*words, svg, wide, NAMES.index(name)))
    return pictures
