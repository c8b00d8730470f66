"""The reports, opened in Chromium and checked against the tables, and those against the data."""

import json
import shutil

import anndata
import numpy as np
import pytest
from input_files import TYPES, simulate
from playwright.sync_api import sync_playwright
from report_page import ReportPage, heat_map, name_of, names_on, read_table

# Each would be taken for markup, a formula or a number by something on its way to the screen.
ODD_NAMES = ['<a href="#x">B</a> &amp; %{x}', "=1+1, $x^2$", "</script><!--<b>", "007"]
CELL_FIGURES = [
    "map",
    "confusion",
    "flow",
    "markers",
    "pathways",
    "pairs",
    "similarity",
    "training",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium-headless-shell")
    if not chromium:
        pytest.skip("chromium-headless-shell is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Opens a folder's report. The test fails if the page complains or fetches anything."""
    reports = []

    def open_one(folder):
        reports.append(ReportPage(browser, folder))
        return reports[-1]

    yield open_one
    for report in reports:
        report.page.close()
        assert report.faults == []


def oddly_named(cells, seed):
    data = simulate(cells, seed)
    data.obs["cell_type"] = data.obs.cell_type.map(dict(zip(TYPES, ODD_NAMES, strict=True)))
    data.obs["batch"] = np.where(np.arange(cells) % 3, "<i>one</i>", "two")
    return data


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A reference with a rare type, a query with some wrong labels, and priors."""
    folder = tmp_path_factory.mktemp("report")
    reference = oddly_named(400, 1)
    is_spare = (reference.obs.cell_type == "007") & (np.arange(400) >= 60)
    reference[~is_spare].copy().write_h5ad(folder / "reference.h5ad")
    query = oddly_named(240, 2)
    query.obs.iloc[0:80:4, 0] = ODD_NAMES[1]
    query.write_h5ad(folder / "query.h5ad")
    sets = [[f"<u>set</u> {i}", "", *query.var_names[20 * i : 20 * i + 20]] for i in range(30)]
    (folder / "sets.gmt").write_text("".join("\t".join(one) + "\n" for one in sets))
    pairs = [f"ZNF{i % 40},ZNF{i + 40}\n" for i in range(200)] + ["ZNF1,ZNF2_ZNF3\n"]
    (folder / "pairs.csv").write_text("ligand,receptor\n" + "".join(pairs))
    return folder


def reference_flags(study):
    priors = ["--pathways", study / "sets.gmt", "--ligand-receptor", study / "pairs.csv"]
    return ["--reference", study / "reference.h5ad", "--labels", "cell_type", *priors]


@pytest.fixture(scope="module")
def annotate(priorgraph, study):
    priorgraph("train", *reference_flags(study), "--output", study / "model.h5")

    def run(name, *flags, **options):
        files = ["--model", study / "model.h5", "--query", study / "query.h5ad"]
        priorgraph("annotate", *files, *flags, "--output", study / name, **options)
        return study / name

    return run


@pytest.fixture(scope="module")
def annotated(annotate):
    return annotate("annotated", "--truth", "cell_type", "--batch", "batch")


@pytest.fixture(scope="module")
def logs(study):
    counts = anndata.read_h5ad(study / "query.h5ad").to_df().astype(float)
    return np.log1p(1e4 * counts.div(counts.sum(axis=1), axis=0))


def test_tables_agree_with_the_expression(annotated, logs):
    labels = read_table(annotated, "predictions.csv").set_index("cell").label
    by_type = logs.groupby(labels)
    for dot in read_table(annotated, "report_markers.csv").itertuples():
        values = by_type.get_group(dot.type)[dot.gene]
        assert dot.mean == pytest.approx(values.mean(), rel=0.01)
        assert dot.share_expressing == pytest.approx((values > 0).mean(), rel=0.01)

    pairs = read_table(annotated, "report_ligand_receptor.csv")
    for name in ODD_NAMES:
        cells = by_type.get_group(name)
        common = (cells > 0).sum() >= max(5, len(cells) // 10)
        ends = [(f"ZNF{i % 40}", f"ZNF{i + 40}") for i in range(200)]
        every = [cells[a].corr(cells[b]) for a, b in ends if common[a] and common[b]]
        every.append(cells.ZNF1.corr(cells[["ZNF2", "ZNF3"]].min(axis=1)))
        best = sorted(every, reverse=True)[:10]
        assert list(pairs[pairs.type == name].correlation) == pytest.approx(best, abs=0.002)

    means = by_type.mean()[read_table(annotated, "markers.csv").gene.unique()]
    offsets = means - means.mean()
    offsets = offsets.div(np.linalg.norm(offsets, axis=1), axis=0)
    table = read_table(annotated, "report_similarity.csv").set_index(["channel", "type"])
    expected = offsets @ offsets.T
    assert np.allclose(table.loc["expression"].loc[means.index, means.index], expected, atol=0.002)


def test_a_type_stands_out_in_the_sets_of_its_own_genes(annotated):
    dots = read_table(annotated, "report_pathways.csv").set_index(["type", "pathway"])
    scores = read_table(annotated, "report_cell_pathways.csv").set_index("cell")
    labels = read_table(annotated, "predictions.csv").set_index("cell").label
    for i, name in enumerate(ODD_NAMES):
        best = dots.standardised[name].nlargest(2).index
        assert set(best) == {f"<u>set</u> {2 * i}", f"<u>set</u> {2 * i + 1}"}
        means = scores[labels == name].mean()
        assert np.allclose(dots["mean"][name][means.index], means, atol=0.005)


def test_annotation_figures_show_the_tables(annotated, open_report):
    report = open_report(annotated)
    assert report.figure_names() == CELL_FIGURES
    predictions = read_table(annotated, "predictions.csv")
    cells = read_table(annotated, "report_cells.csv")
    assert cells[["cell", "label"]].equals(predictions[["cell", "label"]])
    for column in ["label", "batch"]:
        drawn = {name_of(one["name"]): one["x"] for one in report.figure("map", column)[0]}
        assert drawn == {name: list(x) for name, x in cells.groupby(column).umap_1}
    scores = read_table(annotated, "report_cell_pathways.csv")["<u>set</u> 0"]
    assert report.figure("map", "pathway: <u>set</u> 0")[0][0]["marker"]["color"] == sorted(scores)

    confusion = read_table(annotated, "confusion.csv", converters={"true_type": str})
    confusion = confusion.set_index("true_type")
    shares = heat_map(report.figure("confusion")).loc[confusion.index, confusion.columns]
    assert np.allclose(shares, confusion.div(confusion.sum(axis=1), axis=0))

    flows = cells.groupby(["given_label", "label"]).size().items()
    texts = {name_of(text).rstrip("s") for text in report.figure("flow")[0][-1]["text"]}
    assert texts == {f"{given} → {label}<br>{size} cell" for (given, label), size in flows}

    [dots], layout = report.figure("markers")
    genes, types = names_on(layout["xaxis"]), names_on(layout["yaxis"])
    table = read_table(annotated, "report_markers.csv").set_index(["gene", "type"])
    drawn = table.loc[[(genes[x], types[y]) for x, y in zip(dots["x"], dots["y"], strict=True)]]
    areas = np.square(dots["marker"]["size"])
    assert np.allclose(areas / areas.max(), drawn.share_expressing / table.share_expressing.max())

    table = read_table(annotated, "report_pathways.csv").query("share_active >= 0.02")
    assert report.figure("pathways")[0][0]["marker"]["color"] == list(table.standardised)
    table = read_table(annotated, "report_ligand_receptor.csv")
    assert report.figure("pairs")[0][0]["x"] == list(table.correlation[:10])
    table = read_table(annotated, "report_similarity.csv").set_index(["channel", "type"])
    assert np.allclose(heat_map(report.figure("similarity", "pathway")), table.loc["pathway"])
    table = read_table(annotated, "report_training.csv")
    assert report.figure("training")[0][0]["y"] == pytest.approx(list(table.supervised))


def test_findings_come_first_and_names_stay_text(annotated, open_report):
    report = open_report(annotated)
    accuracy = json.loads((annotated / "metrics.json").read_text())["accuracy"]
    assert f"{accuracy:.3f}" in report.text("found:first-of-type")
    assert all(name in report.text("found") for name in ODD_NAMES)
    doubts = report.text("distrust")
    assert "only 600 of the reference's 600 genes" in doubts
    assert f"{ODD_NAMES[1]} as {ODD_NAMES[0]} (20 of 80)" in doubts
    assert "007 (15)" in doubts

    for figure in ["map", "confusion", "flow"]:
        assert set(ODD_NAMES) <= set(report.saved_texts(figure))
    assert report.save("markers", "PNG").startswith(b"\x89PNG")
    for trace, name in enumerate(one["name"] for one in report.figure("map")[0]):
        point = {"curveNumber": trace, "pointNumber": 0}
        assert name_of(name) in report.hover_text("map", point)
    assert report.page.locator("svg a, u, i").count() == 0


def test_ranks_do_not_change_the_counts_and_no_report_skips_all(annotate, annotated):
    shared = annotate("ranks", "--truth", "cell_type", "--batch", "batch", ranks=3)
    for name in ["report_flow.csv", "report_markers.csv", "report_ligand_receptor.csv"]:
        assert (shared / name).read_text() == (annotated / name).read_text()
    assert list(annotate("ranks", "--no-report", "--force").glob("report*")) == []


@pytest.mark.parametrize(
    "cells, flags", [(1, []), (30, ["--method", "svm", "--clusters", "batch"])]
)
def test_tiny_queries_and_a_type_named_unknown(priorgraph, tmp_path, open_report, cells, flags):
    simulate(90, 1, [*TYPES[:2], "Unknown"]).write_h5ad(tmp_path / "reference.h5ad")
    oddly_named(30, 2)[:cells].copy().write_h5ad(tmp_path / "query.h5ad")
    files = ["--reference", tmp_path / "reference.h5ad", "--query", tmp_path / "query.h5ad"]
    options = ["--labels", "cell_type", "--unknown-threshold", 0, *flags]
    priorgraph("annotate", *files, *options, "--output", tmp_path)
    report = open_report(tmp_path)
    assert all(report.figure(name)[0] for name in report.figure_names())
    assert ("flow" in report.figure_names()) == bool(flags)
    rejected = read_table(tmp_path, "predictions.csv").rejected
    assert list(read_table(tmp_path, "report_cells.csv").label == "Unknown*") == list(rejected)
    assert f"{rejected.mean() * 100:.0f}\N{NO-BREAK SPACE}% of the cells" in report.text("distrust")


def test_crossval_report(priorgraph, study, open_report):
    folder = study / "crossval"
    priorgraph("crossval", *reference_flags(study), "--folds", 2, "--output", folder)
    report = open_report(folder)
    assert report.figure_names() == CELL_FIGURES
    assert [pair for name in CELL_FIGURES for pair in report.overlapping_labels(name)] == []
    predictions = read_table(folder, "predictions.csv")
    sizes = {name_of(one["name"]): len(one["x"]) for one in report.figure("map")[0]}
    assert sizes == predictions.label.value_counts().to_dict()
    assert all(
        f"{one:.3f}" in report.text("folds") for one in read_table(folder, "folds.csv").kappa
    )


def test_markers_report(priorgraph, study, open_report):
    folder = study / "markers"
    priorgraph("markers", *reference_flags(study)[:4], "--output", folder)
    report = open_report(folder)
    assert report.figure_names() == ["markers", "similarity"]
    first = read_table(folder, "markers.csv").query("rank <= 8")
    assert names_on(report.figure("markers")[1]["xaxis"]) == list(first.gene)
    assert "007 (15)" in report.text("distrust")


def test_a_hundred_types_are_sampled_and_stay_legible(priorgraph, tmp_path, open_report):
    cells = tmp_path / "cells.h5ad"
    priorgraph("simulate", "--cells", 9000, "--types", 100, "--genes", 2000, "--output", cells)
    flags = [
        "--reference",
        cells,
        "--labels",
        "cell_type",
        "--query",
        cells,
        "--truth",
        "cell_type",
    ]
    priorgraph("annotate", *flags, "--output", tmp_path)
    sampled = read_table(tmp_path, "report_cells.csv")
    assert len(sampled) <= 7000
    assert set(sampled.label) == set(read_table(tmp_path, "predictions.csv").label)
    assert (tmp_path / "report.html").stat().st_size < 10e6
    report = open_report(tmp_path)
    for name in ["map", "confusion", "flow", "markers"]:
        assert report.overlapping_labels(name) == []
    colours = [trace["marker"]["color"] for trace in report.figure("map")[0]]
    assert len(set(colours)) == len(colours)


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    """Sixty simulated lines, whose responses to twelve drugs follow their first genes."""
    folder = tmp_path_factory.mktemp("panel")
    data = simulate(60, 3)
    data.obs_names = [*ODD_NAMES, *data.obs_names[4:]]
    data.write_h5ad(folder / "lines.h5ad")
    random = np.random.default_rng(3)
    ic50 = np.log1p(data.to_df().iloc[:, :144:12]) + random.normal(np.arange(12), 0.5, (60, 12))
    ic50.columns = [*ODD_NAMES, *"abcdefgh"]
    ic50.rename_axis("line").to_csv(folder / "ic50.csv")
    files = ["--expression", folder / "lines.h5ad", "--response", folder / "ic50.csv"]
    return [*files, "--response-unit", "log2-uM"]


def by_drug_and_sample(responses, column, like):
    return responses.pivot(index="drug", columns="sample", values=column).loc[
        like.index, like.columns
    ]


def test_drug_prediction_report(priorgraph, panel, tmp_path, open_report):
    priorgraph("drug", "train", *panel, "--output", tmp_path / "model.h5")
    flags = ["--model", tmp_path / "model.h5", "--dose", 8, "--group", "cell_type"]
    priorgraph("drug", "predict", *panel[:2], *flags, "--output", tmp_path)
    report = open_report(tmp_path)
    assert report.figure_names() == ["groups", "responses", "pathways"]
    responses = read_table(tmp_path, "responses.csv")
    for column, choice in {"predicted": "predicted", "killed": "share killed at the dose"}.items():
        drawn = heat_map(report.figure("responses", choice))
        assert drawn.shape == (12, 48)
        assert np.allclose(drawn, by_drug_and_sample(responses, column, drawn))
    groups = read_table(tmp_path, "groups.csv").query("grouping == 'cell_type' and group == 'NK'")
    drawn = heat_map(report.figure("groups"))["NK (15)"]
    assert np.allclose(drawn[groups.drug], groups.predicted)
    means = read_table(tmp_path, "report_drugs.csv").set_index("drug").killed
    assert np.allclose(responses.groupby("drug").killed.mean()[means.index], means, atol=0.001)
    links = read_table(tmp_path, "pathways.csv").query("drug == '007' and channel == 'pathway'")
    assert sorted(report.figure("pathways", "007")[0][0]["x"]) == sorted(links.correlation)


def test_drug_crossval_report(priorgraph, panel, tmp_path, open_report):
    priorgraph("drug", "crossval", *panel, "--folds", 2, "--output", tmp_path)
    report = open_report(tmp_path)
    assert report.figure_names() == ["scatter", "per-drug", "per-sample", "responses"]
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert f"{metrics['drug_spearman']:.3f}" in report.text("found")
    assert f"{metrics['models']['drug_mean']['line_spearman']:.3f}" in report.text("distrust")
    responses = read_table(tmp_path, "responses.csv")
    points = report.figure("scatter")[0][0]
    assert np.allclose([points["x"], points["y"]], responses[["measured", "predicted"]].T, 1e-3)
    for per in ["drug", "sample"]:
        scores = read_table(tmp_path, f"{per}_scores.csv").dropna(subset="spearman")
        expected = scores.groupby("model", sort=False).spearman.quantile(0.25, "nearest")
        boxes = report.figure(f"per-{per}")[0]
        assert [box["q1"][0] for box in boxes] == pytest.approx(list(expected), abs=1e-3)
    drawn = heat_map(report.figure("responses", "measured"))
    assert np.allclose(drawn, by_drug_and_sample(responses, "measured", drawn), atol=1e-5)
