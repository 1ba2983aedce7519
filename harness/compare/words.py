"""A comparison in sentences: what it found, and how it was made."""

from collections.abc import Sequence

import pandas as pd

from clusterboard.harness.compare.contest import Contest
from clusterboard.harness.compare.tables import Tables, datasets_needed
from clusterboard.harness.output.wording import counted, in_words, metric_name
from clusterboard.harness.records import OUTSIDE


def conclusion(tables: Tables, by: str) -> str:
    """Who leads, and whether the lead is more than chance, without a statistic."""
    leaders, names = tables.leaders, list(tables.summary[tables.kind])
    scope = f"by {metric_name(by)} over {counted(len(tables.datasets), 'dataset')}"
    if len(names) == 1:
        return f"{names[0]} is the only {tables.kind}, so there is nothing to compare."
    if leaders == names:
        return f"All {len(names)} {tables.kind}s tie {scope}."
    verb = "ranks best" if len(leaders) == 1 else "tie for the best rank"
    lead = f"{in_words(leaders)} {verb} {scope}."
    if not tables.decisive:
        return (
            f"{lead} That may be chance: telling any two of {len(names)} {tables.kind}s apart "
            f"takes at least {datasets_needed(len(tables.pairs))} datasets."
        )
    behind = [name for name in names if name not in leaders + tables.rivals]
    if not behind:
        return f"{lead} The lead is not significant: it may be chance."
    if not tables.rivals:
        return f"{lead} The lead over every other {tables.kind} is significant."
    return (
        f"{lead} The lead is significant over {in_words(behind)}, "
        f"but may be chance over {in_words(tables.rivals)}."
    )


def setting(
    contest: Contest, by: str, direction: int, objectives: Sequence[str], unfinished: int
) -> str:
    """What a table's numbers are, how their runs were chosen, and from how many."""
    fewest, most = int(contest.seeds.min()), int(contest.seeds.max())
    better = "higher" if direction > 0 else "lower"
    seeds = f"mean ± sd over {_span(fewest, most)} seeds" if most > 1 else "one seed"
    sentences = [f"{metric_name(by)} ({better} is better), {seeds}."]
    fitted = contest.runs[contest.runs["scaler"] != OUTSIDE]
    if len(fitted):
        scalers = sorted(set(fitted["scaler"]))
        if fitted.groupby("contestant")["scaler"].agg(frozenset).nunique() > 1:
            scalers[-1] += "; not all for every algorithm"
        tracks = contest.choices["track"]
        judges = ["Clusterboard's score" if o == "score" else metric_name(o) for o in objectives]
        blind = "without the labels, " * bool((tracks == "label-free").all())
        sentences += [
            f"Each algorithm's {'parameters' if len(scalers) == 1 else 'scaler and parameters'} "
            f"were chosen {blind}by {in_words(judges, 'or')} "
            f"(scaler{'s' * (len(scalers) > 1)}: {', '.join(scalers)}).",
            _budget(fitted),
        ]
    if unfinished:
        sentences.append(f"A time limit cut {unfinished:,} of the searches short.")
    if outside := sorted(set(contest.names) - set(fitted["contestant"])):
        sentences.append(f"The labels of {in_words(outside)} were computed elsewhere.")
    return " ".join(sentences)


def _budget(runs: pd.DataFrame) -> str:
    """From the runs that were made, which a small space or a time limit can leave short."""
    sizes = runs.groupby(["contestant", "dataset", "scaler", "seed"]).size()
    spans = sizes.groupby("contestant").agg(["max", "min"])
    groups = [
        (_span(fewest, most) + (" run" if most == 1 else " runs"), list(own.index))
        for (most, fewest), own in spans.groupby(["max", "min"])
    ]
    if len(groups) == 1:
        return f"Every algorithm had {groups[0][0]} for each dataset, scaler and seed."
    shares = "; ".join(f"{size} for {in_words(names)}" for size, names in reversed(groups))
    return f"The budget for each dataset, scaler and seed was {shares}."


def _span(fewest: int, most: int) -> str:
    return f"{most}" if fewest == most else f"{fewest} to {most}"
