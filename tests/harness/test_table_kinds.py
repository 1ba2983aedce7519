"""Each kind of table is read into coordinates whose distances are that kind's, for new rows too."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

from clusterboard.geometry import globe
from clusterboard.geometry.principal_coordinates import principal_coordinates
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reader.reading import read_again, read_dataset
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.data.scaling import scale
from clusterboard.harness.errors import UserError
from clusterboard.harness.figures.projection import Projection, drawing_space

N = 40
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(N, 3))
VECTORS = RANDOM.normal(size=(N, 8)) * RANDOM.lognormal(0, 2, (N, 1))
NAMES = [f"person{row}" for row in range(N)]
SURVEY = pd.DataFrame(
    {
        "age": POINTS[:, 0],
        "town": RANDOM.choice(["Bonn", "Köln", "Ulm", None], N),
        "member": RANDOM.random(N) < 0.5,
        "email": [f"{name}@example.org" for name in NAMES],
        "day": RANDOM.choice(["2024-01-01", "2024-01-02"], N),
    }
)
PLACES = pd.DataFrame(
    {"Lng": (RANDOM.normal(180, 3, N) + 180) % 360 - 180, "Latitude": RANDOM.normal(-17, 3, N)}
)
MATRIX = pd.DataFrame(squareform(pdist(POINTS)), NAMES, NAMES)
EMBEDDED = pd.DataFrame({"words": POINTS[:, 0], "embedding": list(VECTORS)})


def read(table, **options):
    return read_dataset(table, ReadOptions(**options))


def like(table, training):
    return read_like(table, from_bytes(to_bytes(training)), ReadOptions())


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "t.csv", **{"index": False} | options)
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(("scaler", "mismatch"), [("standard", 4), ("minmax", 1)])
def test_a_mismatch_weighs_alike_in_every_category_and_a_gap_is_a_level(scaler, mismatch):
    age = SURVEY["age"] / (SURVEY["age"].std(ddof=0) if mismatch == 4 else np.ptp(SURVEY["age"]))
    expected = pdist(age.to_frame(), "sqeuclidean")
    for name in ("town", "member"):
        expected += mismatch * pdist(pd.factorize(SURVEY[name])[0][:, None], "hamming")
    dataset = read(SURVEY)
    assert (dataset.distance, list(dataset.descriptors)) == ("mixed", ["email", "day"])
    assert_allclose(pdist(scale(dataset, scaler), "sqeuclidean"), expected)
    assert dataset.original()["town"].fillna("").tolist() == SURVEY["town"].fillna("").tolist()


@pytest.mark.parametrize(
    ("options", "distance", "features"),
    [
        ({}, "euclidean", ["age", "q1", "q2"]),
        ({"features": "all"}, "mixed", ["age", "town", "member", "q1", "q2"]),
        ({"distance": "mixed"}, "mixed", ["age", "town", "member", "q1", "q2"]),
        ({"features": "+Town"}, "mixed", ["age", "town", "q1", "q2"]),
        ({"features": "+m*"}, "mixed", ["age", "member", "q1", "q2"]),
        ({"features": "Q*"}, "euclidean", ["q1", "q2"]),
        ({"features": ("q?", "town")}, "mixed", ["town", "q1", "q2"]),
        ({"features": "*", "drop": "t*"}, "mixed", ["age", "member", "q1", "q2"]),
        ({"drop": "q*"}, "mixed", ["age", "town", "member"]),
        ({"drop": "q*", "distance": "euclidean"}, "euclidean", ["age"]),
        ({"drop": "q*", "features": "q1"}, "euclidean", ["q1"]),
    ],
)
def test_which_columns_are_features(options, distance, features):
    table = SURVEY.assign(q1=POINTS[:, 1], q2=POINTS[:, 2], label=["a", "b"] * 20, id=range(N))
    reading = read(table, **options).reading
    assert (reading["distance"], reading["features"]) == (distance, features)
    assert (reading["label"], reading["id"]) == ("label", "id")


def test_a_columns_own_name_comes_before_any_other_meaning():
    table = pd.DataFrame(np.c_[POINTS, POINTS], columns=["all", "+a", "a", "x[1]", "x1", "b"])
    assert read(table, features=("all", "+a", "x[1]")).features == ("all", "+a", "x[1]")
    with pytest.raises(UserError, match=r"no column fits 'z\*'"):
        read(table, features="z*")


def test_mostly_unique_text_never_names_a_coordinate():
    with pytest.raises(UserError, match="most must recur") as refusal:
        read(SURVEY, features=("age", "email"))
    assert "example.org" not in str(refusal.value)


def test_a_row_of_unanswered_questions_stays_and_answers_ignore_case(saved):
    table = pd.DataFrame({"a": ["yes", "Yes", "no", "?"] * 3, "b": ["Aa", "AA", "aa", "?"] * 3})
    dataset = read(saved(table))
    assert dataset.kept.all()
    assert [len(variable.levels) for variable in dataset.variables] == [3, 4]
    blank = saved(table.replace("?", ""))
    assert like(blank, dataset).kept.tolist() == read(blank).kept.tolist() == [1, 1, 1, 0] * 3


def test_categories_without_a_header_keep_their_first_row(saved):
    table = pd.DataFrame(np.where(POINTS > 0, "y", "n")).add_prefix("q")
    named, bare = read(saved(table)), read(saved(table, header=False))
    assert_array_equal(bare.X, named.X)
    assert_array_equal(like(saved(table[:1], header=False), bare).X, bare.X[:1])
    assert read(saved(table, header=False), header=True).X.shape == (N - 1, 3)


def test_new_levels_lie_equally_far_from_all_known_ones(saved):
    training = read(SURVEY)
    assert_array_equal(like(saved(SURVEY), training).X, training.X)
    new = pd.DataFrame({"age": 0, "town": ["Rome", "bonn", None], "member": ["?", "true", "0"]})
    rows = like(saved(new), training)
    assert training.features[1:3] == ("town=(missing)", "town=Bonn")
    assert rows.X[:, 1:].tolist() == [[0, 0, 0, 0, 0.5], [0, 1, 0, 0, 1], [1, 0, 0, 0, 0]]
    assert rows.reading["notes"] == ["'town' has new values: 'Rome'."]


@pytest.mark.parametrize("suffix", ["frame", "parquet", "jsonl", "csv"])
def test_a_list_column_is_compared_by_cosine(tmp_path, suffix):
    EMBEDDED.to_parquet(tmp_path / "t.parquet")
    EMBEDDED.to_json(tmp_path / "t.jsonl", orient="records", lines=True, double_precision=15)
    EMBEDDED.assign(embedding=VECTORS.tolist()).to_csv(tmp_path / "t.csv", index=False)
    source = EMBEDDED if suffix == "frame" else tmp_path / f"t.{suffix}"
    dataset = read(source)
    assert (dataset.distance, list(dataset.descriptors)) == ("cosine", ["words"])
    assert_allclose(pdist(drawing_space(dataset, "standard").X) ** 2, 2 * pdist(VECTORS, "cosine"))
    assert_array_equal(like(source, dataset).X, dataset.X)
    assert_allclose(read(source, distance="euclidean").X, VECTORS)


def test_vectors_as_numpy_prints_them_are_read_and_other_brackets_stay_text(saved):
    wide = np.tile(VECTORS, 3)
    printed = read(saved(pd.DataFrame({"n": range(N), "v": [None, *wide[1:]]})))
    assert_allclose(printed.X, read(wide[1:], distance="cosine").X, atol=1e-6)
    other = read(saved(pd.DataFrame({"x": POINTS[:, 0], "v": ["[1, 2, 3]", "[a, b]"] * 20})))
    assert other.variables[1].levels == ("[1, 2, 3]", "[a, b]")


def test_a_short_list_among_many_numbers_is_more_numbers():
    dataset = read(pd.DataFrame(VECTORS).add_prefix("x").assign(rgb=list(POINTS)))
    assert dataset.distance == "euclidean"
    assert_array_equal(dataset.X, np.c_[VECTORS, POINTS])


def test_rows_of_unit_length_are_vectors_and_others_only_on_request():
    unit = (VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)).round(3)
    assert read(unit).distance == "cosine"
    priced = read(pd.DataFrame(unit).add_prefix("e").assign(price=POINTS[:, 0]))
    assert (priced.distance, list(priced.descriptors)) == ("cosine", ["price"])
    assert read(VECTORS).distance == read(np.eye(4)[np.arange(N) % 4]).distance == "euclidean"
    assert_allclose(read(VECTORS, distance="cosine").X, unit, atol=1e-3)
    with pytest.raises(UserError, match="Leave out 'town'"):
        read(SURVEY, distance="cosine", features="+town")


WIDE = np.random.default_rng(1).normal(size=(60, 256))
TOPICS = WIDE + np.random.default_rng(2).normal(size=(6, 256))[np.arange(60) % 6]


def test_embeddings_of_any_length_are_vectors():
    vectors = TOPICS * np.linspace(1, 4, 60)[:, None]
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert_allclose(read(vectors).X, unit)
    assert_allclose(read(pd.DataFrame(vectors).add_prefix("dim_").assign(price=WIDE[:, 0])).X, unit)
    assert_array_equal(read(vectors, distance="euclidean").X, vectors)
    assert read(vectors * (np.arange(256) != 7)).distance == "cosine"


@pytest.mark.parametrize(
    "table",
    [
        TOPICS[:, :250],
        pd.DataFrame(TOPICS).add_suffix(" mm"),
        TOPICS / TOPICS.std(axis=0),
        TOPICS * np.linspace(1, 9, 256),
        TOPICS + 1,
        (10 * TOPICS).round(),
        TOPICS + np.roll(TOPICS, 1, axis=1),
        WIDE + np.outer(np.arange(60) % 3, np.sign(WIDE[0])),
    ],
    ids=["width", "names", "standardised", "units", "amounts", "counts", "signal", "one line"],
)
def test_other_wide_tables_are_no_embeddings(table):
    assert read(table).distance == "euclidean"


def test_categories_that_are_left_out_are_told_with_the_way_to_add_them():
    table = SURVEY.assign(x=POINTS[:, 1], y=POINTS[:, 2])
    told = summary_lines(read(table))
    assert any("numbers: town, member." in line and "--features all" in line for line in told)
    assert read(table, features="all").reading["features"] == ["age", "town", "member", "x", "y"]
    assert read(table, features="+town").reading["features"] == ["age", "town", "x", "y"]


def test_vectors_without_a_direction_are_reported_and_other_lengths_refused():
    dataset = read(pd.DataFrame({"v": [None, [], [0.0] * 8, *VECTORS.tolist()]}))
    assert dataset.kept.tolist() == [False] * 3 + [True] * N
    assert "3 rows with an empty or zero vector" in summary_lines(dataset)[-1]
    assert not like(pd.DataFrame({"v": [None]}), dataset).kept.any()
    with pytest.raises(UserError, match="lists of 8 numbers, but row 1 has 3"):
        like(pd.DataFrame({"v": [[1.0, 2, 3]]}), dataset)


def test_places_are_as_far_apart_as_on_the_globe_and_their_map_is_whole():
    dataset = read(PLACES.assign(kind=SURVEY["town"], open=SURVEY["member"]))
    assert (dataset.distance, list(dataset.descriptors)) == ("haversine", ["kind", "open"])
    degrees = PLACES[["Latitude", "Lng"]]
    kilometres = 6371.0088 * squareform(haversine_distances(np.radians(degrees)), checks=False)
    assert_allclose(globe.arc(pdist(dataset.X)), kilometres)
    pd.testing.assert_frame_equal(dataset.original(), degrees)
    space = drawing_space(dataset, "standard")
    drawn = Projection(space).place(space.X)
    assert_allclose(pdist(drawn), kilometres, rtol=0.01)
    assert np.corrcoef(drawn[:, 0], degrees["Lng"] % 360)[0, 1] > 0.99
    assert np.corrcoef(drawn[:, 1], degrees["Latitude"])[0, 1] > 0.99


def test_places_need_to_be_the_only_features_or_to_be_asked_for():
    priced = PLACES.assign(price=POINTS[:, 0])
    assert read(priced).distance == read(PLACES * 1000).distance == "euclidean"
    assert read(PLACES, distance="euclidean").features == ("Lng", "Latitude")
    for table in (priced, PLACES.set_axis(["a", "b"], axis=1)):
        assert_array_equal(read(table, distance="haversine").X, read(PLACES).X)
    with pytest.raises(UserError, match="needs degrees"):
        read(PLACES * 1000, distance="haversine")


def test_a_row_off_the_globe_is_reported():
    new = pd.DataFrame({"Latitude": [np.nan, 95, -999, 0], "Lng": 10.0})
    for rows in (like(new, read(PLACES)), read(pd.concat([PLACES, new], ignore_index=True))):
        assert rows.kept[-4:].tolist() == [False, False, False, True]
        assert rows.reading["left_out"] == {"without a place on the globe": 3}


@pytest.mark.parametrize(
    "form", ["frame", "array", "named", "header", "bare", "numbered", "triangle"]
)
def test_a_matrix_of_distances_is_reproduced(saved, form):
    source = {
        "frame": lambda: MATRIX,
        "array": MATRIX.to_numpy,
        "named": lambda: saved(MATRIX, index=True),
        "header": lambda: saved(MATRIX),
        "bare": lambda: saved(MATRIX, header=False),
        "numbered": lambda: saved(pd.DataFrame(MATRIX.to_numpy()), index=True),
        "triangle": lambda: saved(MATRIX.where(np.tri(N, dtype=bool)), index=True),
    }[form]()
    dataset = read(source)
    assert (dataset.distance, dataset.X.shape) == ("precomputed", (N, 3))
    assert_allclose(pdist(dataset.X), pdist(POINTS))
    assert "keeping 100% of the matrix" in summary_lines(dataset)[1]
    if form in ("frame", "named", "header"):
        assert dataset.ids.tolist() == NAMES
    assert_array_equal(like(source, dataset).X, dataset.X)


@pytest.mark.parametrize("index", [True, False])
def test_a_matrix_of_whole_numbers_under_numbers_keeps_its_names_and_its_copies(saved, index):
    whole = squareform(pdist(np.repeat(100 * POINTS[:20], 2, axis=0))).round().astype(int)
    file = saved(pd.DataFrame(whole, range(7, N + 7), range(7, N + 7)), index=index)
    dataset = read(file)
    assert dataset.ids.tolist() == [str(name) for name in range(7, N + 7)]
    assert_allclose(pdist(dataset.X), squareform(whole), atol=1.5)
    assert_array_equal(dataset.X[::2], dataset.X[1::2])
    assert_array_equal(like(file, dataset).X, dataset.X)


def test_a_triangle_may_lack_its_diagonal_if_it_is_declared():
    triangle = MATRIX.where(np.tri(N, k=-1, dtype=bool))
    assert_allclose(pdist(read(triangle, distance="precomputed").X), pdist(POINTS))


def test_new_rows_of_distances_are_placed_among_the_old():
    training, new = read(MATRIX), RANDOM.normal(size=(5, 3))
    table = pd.DataFrame(cdist(new, POINTS), list("abcde"), NAMES).iloc[:, ::-1]
    table.iloc[4, 0] = np.nan
    rows = like(table, training)
    assert (rows.ids.tolist(), rows.kept.tolist()) == (list("abcde"), [True] * 4 + [False])
    assert_allclose(cdist(rows.X, training.X), cdist(new[:4], POINTS))


@pytest.mark.parametrize("rows", [N, 1501])
def test_what_no_points_can_keep_is_counted(rows):
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(rows, 3)), "chebyshev"))
    points, share = principal_coordinates(distances)
    squares = distances**2
    products = (squares.mean(0) + squares.mean(0)[:, None] - squares - squares.mean()) / 2
    lost = ((products - points @ points.T) ** 2).sum() / (products**2).sum()
    assert 0.9 < share < 0.99
    assert share == pytest.approx(1 - lost, abs=1e-4)


def test_what_only_resembles_distances_is_not_taken_for_them():
    links = (MATRIX < 1.5).astype(int) - np.eye(N)
    skewed = MATRIX + np.triu(MATRIX)
    for table in (links, skewed, MATRIX.corr()):
        assert read(table).distance == "euclidean"
    assert "differ by direction" in read(skewed, distance="precomputed").reading["notes"][0]
    for table, cause in ((MATRIX.corr(), "diagonal"), (-MATRIX, "negative"), (POINTS, "40 rows")):
        with pytest.raises(UserError, match=cause):
            read(table, distance="precomputed")


@pytest.mark.parametrize("table", [SURVEY, EMBEDDED, PLACES, MATRIX], ids=range(4))
def test_every_kind_is_stored_whole_and_inspected_and_its_reading_quotes_no_cell(
    cli, tmp_path, table
):
    table.to_parquet(tmp_path / "t.parquet")
    dataset = read(tmp_path / "t.parquet")
    stored = from_bytes(to_bytes(dataset))
    assert (stored.variables, stored.table_digest) == (dataset.variables, dataset.table_digest)
    said = json.dumps(dataset.reading | {"notes": []}) + str(summary_lines(dataset, notes=False))
    assert not any(text in said for text in ("Bonn", "person", "2024"))
    document = json.loads(cli("inspect", tmp_path / "t.parquet", "--json").out)
    assert document["distance"] == dataset.distance
    assert f"Distance: {dataset.distance}" in cli("inspect", tmp_path / "t.parquet").out


def test_a_table_of_format_1_is_read_again_as_it_was_then():
    coded = np.where(np.arange(N) < 3, -999, POINTS[:, 1])
    table = SURVEY.assign(coded=coded, MRN=500_000 + 7 * np.arange(N))
    # The digests are those that version 0.1.0 gives.
    for features, digest in (
        ((), "2773a1848a93b5d06cec2883f3286466"),
        (("age", "town", "member"), "11e4e106e67d96b058c789dad32c9dc5"),
    ):
        assert read(table, features=features).digest != digest
        assert read_again(table, ReadOptions(features=features), "t", digest).digest == digest
    assert read_again(table[1:], ReadOptions(), "t", "2773a1848a93b5d06cec2883f3286466") is None


def test_other_rows_of_length_one_are_no_vectors():
    dummies = np.c_[np.eye(4)[np.arange(N) % 4], np.linspace(0, 0.08, N)]
    alloy = np.random.default_rng(0).dirichlet([3000, 2, 2], N)
    turns = VECTORS[:, :4] / np.linalg.norm(VECTORS[:, :4], axis=1, keepdims=True)
    poses = pd.DataFrame(np.c_[POINTS, turns], columns=[*"xyz", "q0", "q1", "q2", "q3"])
    for table in (dummies, alloy, poses):
        assert_array_equal(read(table).X, table)
