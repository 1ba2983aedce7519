import subprocess

import pytest

from clusterboard.harness.output.latex import latex_text
from tests.compared_runs import compared, failure, ladder, run

SEEDS = {
    ("iris", "a"): (0.9, 0.8, 0.7),
    ("iris", "b"): (0.8004,) * 3,
    ("wine", "a"): (-0.02, -0.01, 0),
}
SMALL = [
    *(run(*cell, ari, seed=at) for cell, own in SEEDS.items() for at, ari in enumerate(own)),
    *(failure("wine", "b", seed=at) for at in range(3)),
]
AWKWARD = ["[a] 5% $#&{x}", r"*\input{y}~^", "a--b `c' <d|e>", "données α ą 数", "two\nlines"]


def wide(datasets, names):
    return [
        run(dataset, name, 0.9 - step / 20 - seed / 100, seed=seed)
        for dataset in datasets
        for step, name in enumerate(names)
        for seed in range(3)
    ]


def test_means_deviations_ties_and_ranks():
    assert compared(SMALL).text("markdown").splitlines()[:6] == [
        "| Dataset | a | b |",
        "| --- | ---: | ---: |",
        "| iris | **0.800** ± 0.100 | **0.800** ± 0.000 |",
        "| wine | **-0.010** ± 0.010 | – |",
        "| Mean | **0.395** | 0.390 |",
        "| Mean rank | **1.50** | **1.50** |",
    ]


def test_digits_decide_what_ties():
    assert "| iris | 0.8000 ± 0.1000 | **0.8004** ± 0.0000 |" in compared(SMALL).text("markdown", 4)


def test_the_lowest_is_bold_where_lower_is_better():
    rows = [run("d", name, 0, davies_bouldin=value) for name, value in (("a", 2.0), ("b", 1.0))]
    text = compared(rows, "davies_bouldin").text("markdown", 1)
    assert "| d | **1.0** | 2.0 |" in text
    assert "(lower is better), one seed" in text


def test_the_caption_states_the_budget_and_the_test():
    equal = compared(ladder(8) * 2).text("markdown")
    assert "without the labels, by Clusterboard's score (scaler: standard)" in equal
    assert "Every algorithm had 2 runs for each dataset, scaler and seed." in equal
    assert "Friedman test over 8 datasets" in equal
    assert "| Mean rank | **1.00** | 2.00 | 3.00 |" in equal
    unequal = compared([*ladder(8), *ladder(3, "a"), *ladder(8, "b")]).text("markdown")
    assert "was 2 runs for b; 1 to 2 runs for a; 1 run for c." in unequal
    helped = compared([run("d", "a", 1.0, track="label-tuned")]).text("markdown")
    assert "without the labels" not in helped


@pytest.mark.parametrize("dataset", ["iris", "long " * 30])
def test_the_terminals_table_fits_100_columns_and_loses_nothing(dataset):
    names = [f"algorithm_number_{at}" for at in range(12)]
    text = compared(wide([dataset, "wine"], names)).text("table")
    assert max(map(len, text.splitlines())) <= 100
    for step in range(12):
        assert text.count(f"{0.89 - step / 20:.3f}±0.010") == 2


def compiled(folder, file):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", file]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert "Float too large" not in done.stdout
    read = ["pdftotext", "-layout", file.replace(".tex", ".pdf"), "-"]
    return subprocess.check_output(read, cwd=folder, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(("datasets", "algorithms"), [(3, 2), (46, 7)])
def test_tex_compiles_the_table_and_the_diagram(tmp_path, datasets, algorithms):
    names = [*(f"set{at:02}" for at in range(datasets)), *AWKWARD]
    rows = wide(names, [*(f"method{at}" for at in range(algorithms)), *AWKWARD[:3]])
    for name, content in compared(rows).files().items():
        (tmp_path / name).write_bytes(content)
    text = compiled(tmp_path, "preview.tex")
    for shown in (*names[:datasets], "[a] 5% $#&{x}", r"\input{y}", "a--b", "(U+6570)", "0.890"):
        assert shown in text
    assert "Table 2" not in text
    assert "method0 1.00" in " ".join(text.split())

    (tmp_path / "columns.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}Text.\input{comparison}\end{document}"
    )
    assert "Mean rank" in compiled(tmp_path, "columns.tex")


@pytest.mark.slow
def test_tex_compiles_every_letter(tmp_path):
    letters = [chr(code) for code in (*range(32, 127), *range(160, 0x460), 0x2013, 0x1F600)]
    (tmp_path / "letters.tex").write_text(
        r"\documentclass{article}\begin{document}\raggedright "
        + "\n".join(map(latex_text, letters))
        + r"\end{document}"
    )
    assert "x y z" in compiled(tmp_path, "letters.tex")
