"""The workbook's sheets: a summary, the clusters against the whole table, and every row."""

import pandas as pd

from clusterboard.harness.data.profile import Profile
from clusterboard.harness.data.traits import Amount
from clusterboard.harness.leaderboard.caveats import caveats
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.wording import counted
from clusterboard.harness.output.workbook import MOST_COLUMNS, Sheet, Styled
from clusterboard.harness.report.grid import leading_traits, tint
from clusterboard.harness.report.verdict import conclusion

_CELLS = 250_000
"""Rows come with their values up to this many, which take about a second to write."""
_ROWS = 100_000
"""As long to write without values. More would be a slow copy of labels.csv."""
_MOST_CLUSTERS, _MOST_TRAITS = 100, 200


def sheets(standings: Standings, profile: Profile) -> dict[str, Sheet]:
    """By title."""
    name = profile.dataset.name
    found, (rows, remark) = conclusion(standings, name), _rows(profile)
    sentences = [" ".join([found.advice, *found.doubts]), found.origin, *caveats(standings, [name])]
    above = [f"{name}: {found.headline}", *sentences, remark]
    made = {"Summary": Sheet(_summary(profile), above, (9, 44, 10, 8, 66))}
    if profile.traits.all:
        made["Clusters"] = _grid(profile)
    return made if rows is None else made | {"Rows": Sheet(rows)}


def _summary(profile: Profile) -> pd.DataFrame:
    facts = (profile.facts(at, 4, ids=True) for at in range(len(profile.clusters)))
    return pd.DataFrame(
        {
            "Cluster": [Styled(cluster) for cluster in profile.clusters],
            "Name": profile.names,
            "Rows": [Styled(size, "#,##0") for size in profile.sizes],
            "Share": [Styled(share, "0%") for share in profile.shares],
            "What sets it apart": list(map("\n".join, facts)),
        }
    )


def _grid(profile: Profile) -> Sheet:
    groups = range(len(profile.clusters))[:_MOST_CLUSTERS]
    sizes = [profile.sizes.sum(), *profile.sizes[groups]]
    lines = [["Rows", "count", *(Styled(size, "#,##0") for size in sizes)]]
    for place in leading_traits(profile, groups, _MOST_TRAITS):
        trait = profile.traits.all[place]
        values = [trait.overall, *(trait.value(profile.rows[at]) for at in groups)]
        colours = map(tint, [0, *profile.contrasts[groups, place]])
        form = trait.number_format if isinstance(trait, Amount) else "0%"
        title = trait.title if trait.clustered else f"{trait.title} (not clustered)"
        cells = (Styled(value, form, colour) for value, colour in zip(values, colours, strict=True))
        lines.append([title, trait.statistic, *cells])
    headings = [f"{profile.clusters[at]}: {profile.names[at]}" for at in groups]
    table = pd.DataFrame(lines, columns=["Column", "Statistic", "All rows", *headings])
    key = "Orange is above all rows and blue is below. profile.csv has every column and cluster."
    return Sheet(table, ["The clusters against all rows", key], (40, 13, *[20] * len(sizes)))


def _rows(profile: Profile) -> tuple[pd.DataFrame | None, str]:
    """Every input row, unless they are very many, and a sentence about that."""
    dataset = profile.dataset
    if len(dataset.kept) > _ROWS:
        return None, f"labels.csv has the cluster of each of the {len(dataset.kept):,} rows."
    names = [name for name, c in zip(profile.names, profile.clusters, strict=True) if c >= 0]
    table = dataset.labels_table(profile.labels, names)
    remark = f"The sheet Rows has the cluster of each of the {counted(len(table), 'row')}"
    columns = len(dataset.descriptors.columns) + len(dataset.variables) * dataset.measured
    if len(table) * columns > _CELLS or columns + table.shape[1] > MOST_COLUMNS:
        return table, f"{remark}, in the file's order. The other columns are too many to add."
    values = pd.concat([dataset.original(), dataset.descriptors], axis=1)
    values = values.set_axis(table.index[dataset.kept])
    filled = any(column.get("missing") for column in dataset.reading.get("columns", []))
    remark += ", with its values as they were clustered: gaps are filled in." if filled else "."
    return pd.concat([table, values], axis=1), remark
