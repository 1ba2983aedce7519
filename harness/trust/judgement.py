"""The one verdict, on the data and the chosen run together."""

from collections.abc import Iterator

from clusterboard.harness.leaderboard.summary import STABLE, Stability, Trust

LEAST_SCORE = 0.7
_CLOSE_CALL = 0.03

_OF_THE_DATA = {
    "none": "The rows fall into groups no more than random ones would.",
    "weak": "The groups touch or overlap.",
}


def judgement(structure: str, score: float | None, refits: Stability, rival: float = 0) -> Trust:
    """`structure` is the data's own level. No run can raise it, and a doubtful run is not clear.

    `rival` is the winner's score, from which a pick's may differ.
    """
    doubts = list(_doubts(structure, score, refits))
    if score is not None and rival - score > _CLOSE_CALL:
        doubts.append(f"The winner fits the data better: {rival:.2f} against {score:.2f}.")
    return {"evidence": "weak" if doubts and structure == "clear" else structure, "doubts": doubts}


def _doubts(structure: str, score: float | None, refits: Stability) -> Iterator[str]:
    if structure in _OF_THE_DATA:
        yield _OF_THE_DATA[structure]
    if score is None:
        yield "No clustering was found that fits the limits."
    elif score < LEAST_SCORE:
        yield f"These clusters score only {score:.2f}, so others may fit the data as well."
    if "problem" in refits:
        yield "Whether these clusters come back on resampled rows could not be tested."
    stability = refits.get("stability", [])
    shaky = [cluster for cluster, own in enumerate(stability) if own < STABLE]
    if shaky:
        which = f"Cluster {shaky[0]}" if len(shaky) == 1 else f"{len(shaky)} of the clusters"
        yield (
            f"{which} did not come back reliably when the rows were resampled "
            f"(stability {'' if len(shaky) == 1 else 'down to '}{min(stability):.2f})."
        )
