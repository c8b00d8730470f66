"""The drug commands, on simulated cell lines and cells, and on GDSC where it is present."""

import json
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from conftest import ENVIRONMENT, EXECUTABLE
from scipy import sparse

GENES = [f"ZNF{i}" for i in range(200)]
LOG2 = ["--response-unit", "log2-uM"]


@dataclass
class Lines:
    folder: Path
    logs: pd.DataFrame
    ic50: pd.DataFrame

    @property
    def expression(self):
        return ["--expression", self.folder / "expression.csv"]

    @property
    def flags(self):
        return [*self.expression, "--response", self.folder / "ic50.csv", *LOG2]


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    """Five programmes drive both the expression and the responses of 120 lines."""
    random = np.random.default_rng(0)
    names = pd.Index([f"CL-{i}" for i in range(120)], name="line")
    activity = random.normal(size=(120, 5))
    levels = random.uniform(2, 10, 200) + 0.4 * activity @ random.normal(size=(5, 200))
    logs = pd.DataFrame(random.normal(levels, 0.5).clip(0), names, GENES).round(5)
    effects = activity @ random.normal(size=(5, 12)) + random.normal(0, 3, 12)
    ic50 = pd.DataFrame(random.normal(effects, 1.5), names, [str(i) for i in range(1, 13)])
    made = Lines(tmp_path_factory.mktemp("lines"), logs, ic50.mask(random.random((120, 12)) < 0.1))
    made.logs.to_csv(made.folder / "expression.csv")
    made.ic50.to_csv(made.folder / "ic50.csv")
    return made


@pytest.fixture(scope="module")
def model(priorgraph, lines):
    path = lines.folder / "model.h5"
    drugs = lines.folder / "drugs.csv"
    drugs.write_text("drug,name,min_conc_uM,max_conc_uM\n1,=One,0.5,2\n2,Two,0.01,10\n")
    priorgraph("drug", "train", *lines.flags, "--drugs", drugs, "--output", path)
    return path


@pytest.fixture
def run(priorgraph, tmp_path):
    """Runs a drug command into tmp_path/out, and returns responses.csv."""

    def responses(*arguments, **options):
        priorgraph("drug", *arguments, "--output", tmp_path / "out", "--force", **options)
        return pd.read_csv(tmp_path / "out" / "responses.csv", dtype={"drug": str})

    return responses


@pytest.fixture
def saved(tmp_path):
    def save(table, name="table.csv", **options):
        table.to_csv(tmp_path / name, **options)
        return tmp_path / name

    return save


def metrics(tmp_path):
    return json.loads((tmp_path / "out" / "metrics.json").read_text())


def wide(responses, column="predicted"):
    return responses.pivot(index="sample", columns="drug", values=column)


def test_figures_follow_from_the_predictions(run, lines, saved, tmp_path):
    tissues = saved(pd.Series(np.arange(120) % 4, lines.logs.index, name="tissue"))
    responses = run("crossval", *lines.flags, "--folds", 5, "--tissue", tissues)
    found = metrics(tmp_path)
    predicted, centred = wide(responses), wide(responses) - wide(responses, "drug_mean")
    by_drug = lines.ic50.corrwith(centred, method="spearman").mean()
    scored = lines.ic50[lines.ic50.count(axis=1) >= 10]
    assert found["drug_spearman"] == pytest.approx(by_drug, abs=1e-4)
    assert found["line_pearson"] == pytest.approx(scored.corrwith(predicted, axis=1).mean(), 1e-4)
    assert found["rmse"] == pytest.approx(np.nanmean((predicted - lines.ic50) ** 2) ** 0.5, 1e-4)
    assert 0.86 < found["coverage"] < 0.95
    models = found["models"]
    assert min(models[name]["drug_spearman"] for name in ("combined", "graph", "ridge")) > 0.6
    assert found["rmse"] < models["drug_mean"]["rmse"] < models["tissue_mean"]["rmse"]
    by_tissue = run("crossval", *lines.flags, "--folds", "tissue", "--tissue", tissues)
    assert by_tissue.tissue_mean.equals(by_tissue.drug_mean)


def test_a_held_out_line_reaches_nothing_in_its_fold(run, lines, saved):
    folds = saved(pd.Series(np.arange(120) % 2, lines.logs.index, name="fold"), "folds.csv")
    before = run("crossval", *lines.flags, "--folds", folds)
    logs, ic50 = lines.logs.copy(), lines.ic50.copy()
    ic50.iloc[::2] = 50 - ic50.iloc[::2]
    logs.iloc[0] = logs.iloc[1]
    changed = ["--expression", saved(logs, "logs.csv"), "--response", saved(ic50), *LOG2]
    after = run("crossval", *changed, "--folds", folds)
    rows = (before.fold == 0) & (before["sample"] != "CL-0")
    columns = ["predicted", "low", "high", "ridge"]
    pd.testing.assert_frame_equal(before.loc[rows, columns], after.loc[rows, columns])


def test_shuffled_responses_cannot_be_predicted(run, lines, saved, tmp_path):
    shuffled = lines.ic50.apply(lambda c: np.random.default_rng(int(c.name)).permutation(c))
    run("crossval", *lines.expression, "--response", saved(shuffled), "--folds", 10)
    assert abs(metrics(tmp_path)["drug_spearman"]) < 0.1
    assert 0.86 < metrics(tmp_path)["coverage"] < 0.95


def test_layouts_units_and_order_change_nothing(run, lines, saved, tmp_path):
    expected = wide(run("crossval", *lines.flags, "--folds", 2))
    long = lines.ic50.reset_index().melt("line", var_name="DRUG_ID", value_name="LN_IC50").dropna()
    long = long.assign(LN_IC50=long.LN_IC50 * np.log(2), AUC=0.5, MAX_CONC=4).sample(frac=1)
    long.loc[-1] = ["stranger", "1", 0, 0.5, 4]
    genes_in_rows = saved(lines.logs.iloc[::-1].T, "genes.csv")
    response = saved(long.assign(line=long.line.str.replace("-", "")), index=False)
    found = run("crossval", "--expression", genes_in_rows, "--response", response, "--folds", 2)
    np.testing.assert_allclose(wide(found) / np.log(2), expected, atol=1e-3)
    assert (found.call == "sensitive").equals(found.ic50_uM < 4)
    assert "stranger,expression" in (tmp_path / "out" / "unmatched.csv").read_text()
    micromolar = ["--response", saved(2**lines.ic50.T), "--response-unit", "uM"]
    found = run("crossval", *lines.expression, *micromolar, "--folds", 2)
    np.testing.assert_allclose(np.log2(wide(found)), expected, atol=1e-3)


def test_ranks_and_shards_give_the_same_results(priorgraph, run, lines, tmp_path):
    flags = [*lines.flags, "--folds", 2, "--repeats", 2, "--grid", "steps=5,10"]
    expected = run("crossval", *flags)
    assert len(expected.groupby(["setting", "repeat"]).predicted.sum().unique()) == 4
    pd.testing.assert_frame_equal(run("crossval", *flags, ranks=3), expected)
    shard = ["drug", "crossval", *flags, "--output", tmp_path / "out", "--force"]
    priorgraph(*shard, "--shard", "0/2")
    assert "4 of 8 folds are not finished" in priorgraph(*shard, "--merge", status=2).stderr
    priorgraph(*shard, "--shard", "1/2", ranks=2)
    assert "8 of 8" in priorgraph(*shard, "--merge", "--seed", 1, status=2).stderr
    pd.testing.assert_frame_equal(run("crossval", *flags, "--merge"), expected)
    assert not (tmp_path / "out" / "finished-folds").exists()


def test_a_killed_campaign_resumes(run, lines, tmp_path):
    flags = ["crossval", *lines.flags, "--folds", "loo", "--steps", 5, "--components", 14]
    command = [EXECUTABLE, "drug", *map(str, flags), "--output", tmp_path / "out", "--quiet"]
    with subprocess.Popen(command, env=ENVIRONMENT) as process:
        while process.poll() is None and not any(tmp_path.glob("out/finished-folds/*/3.h5")):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    resumed = run(*flags, ranks=2)
    assert "were already finished" in (tmp_path / "out" / "run.json").read_text()
    assert metrics(tmp_path)["models"]["ridge"]["drug_spearman"] > 0.6
    pd.testing.assert_frame_equal(resumed, run(*flags))


def test_predictions_are_read_out_at_a_dose(run, lines, model, tmp_path):
    found = run("predict", *lines.expression, "--model", model, "--dose", 3, ranks=2)
    assert list(found.columns[:5]) == ["sample", "drug", "predicted", "low", "high"]
    assert found.predicted.between(found.low, found.high).all()
    np.testing.assert_allclose(found.killed, 3 / (3 + 2**found.predicted), rtol=1e-4)
    one = found[found.drug == "1"]
    assert set(one.drug_name) == {"'=One"}
    assert (one.call == "sensitive").equals(one.predicted < 1)
    expected = np.select([one.predicted < -1, one.predicted > 1], ["below", "above"], "no")
    assert list(one.beyond_doses) == list(expected)
    assert found[found.drug == "3"].call.isna().all()
    two = run("predict", *lines.expression, "--model", model, "--only", "two", "--threshold", 1)
    assert set(two.drug) == set(pd.read_csv(tmp_path / "out/pathways.csv", dtype=str).drug) == {"2"}
    assert (two.call == "sensitive").equals(two.predicted < 0)


def test_the_pathway_behind_a_drug_comes_first(priorgraph, run, lines, saved, tmp_path):
    sets = {f"set{i}": GENES[10 * i : 10 * i + 10] for i in range(20)}
    gmt = tmp_path / "sets.gmt"
    gmt.write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()))
    flags = ["--response", saved(-lines.logs[sets["set7"]].mean(axis=1)), "--pathways", gmt]
    priorgraph("drug", "train", *lines.expression, *flags, "--output", tmp_path / "m.h5")
    run("predict", *lines.expression, "--model", tmp_path / "m.h5")
    first = pd.read_csv(tmp_path / "out" / "pathways.csv").iloc[0]
    assert first.pathway == "set7"
    assert first.correlation < -0.5


def test_other_scales_are_brought_onto_the_models(priorgraph, run, lines, model, saved, tmp_path):
    def predict(table):
        return wide(run("predict", "--expression", saved(table), "--model", model))

    expected = predict(lines.logs)
    for same in (2**lines.logs - 1, lines.logs * np.log(2), lines.logs - 3):
        np.testing.assert_allclose(predict(same), expected, atol=1e-3)
    np.testing.assert_allclose(predict(lines.logs[:1]), expected.loc[["CL-0"]], atol=1e-3)
    scores = (lines.logs - lines.logs.mean()) / lines.logs.std()
    for close in (scores, (5 * 2**lines.logs).round(), lines.logs.iloc[:, :150]):
        assert predict(close).corrwith(expected).min() > 0.9
    flags = ["drug", "predict", "--model", model, "--output", tmp_path / "none", "--expression"]
    assert "like z-scores" in priorgraph(*flags, saved(scores[:5]), status=2).stderr
    scrambled = saved(lines.logs.set_axis(GENES[::-1], axis=1))
    assert "expresses most" in priorgraph(*flags, scrambled, status=2).stderr


def write_cells(path, rates, **columns):
    """Sparse counts, with about 150 a cell."""
    counts = np.random.default_rng(1).poisson(150 * rates / rates.sum(axis=1, keepdims=True))
    cells = pd.DataFrame(columns, index=[f"cell{i}" for i in range(len(counts))])
    data = anndata.AnnData(sparse.csr_matrix(counts.astype("f")), cells, pd.DataFrame(index=GENES))
    data.write_h5ad(path)
    return cells


def test_a_bulk_model_ranks_the_lines_of_single_cells(run, lines, model, tmp_path):
    origin = lines.logs.index[:30].repeat(20)
    write_cells(tmp_path / "cells.h5ad", 2 ** lines.logs.loc[origin].to_numpy(), line=origin)
    flags = ["--expression", tmp_path / "cells.h5ad", "--model", model, "--group", "line"]
    cells = run("predict", *flags, ranks=3)
    groups = pd.read_csv(tmp_path / "out" / "groups.csv", dtype={"drug": str})
    pooled = wide(groups[groups.grouping == "line"].rename(columns={"group": "sample"}))
    means = wide(cells).loc[cells["sample"].unique()].groupby(origin).mean()
    np.testing.assert_allclose(pooled, means, atol=1e-3)
    assert pooled.corrwith(lines.ic50).mean() > 0.5


def test_single_cells_train_on_any_response_with_samples_kept_whole(run, saved, tmp_path):
    random = np.random.default_rng(2)
    sample = np.arange(3000) // 100
    cycling = random.normal(size=3000)
    quirks = 0.4 * random.normal(size=(30, 200))[sample]
    rates = np.exp(0.8 * np.outer(cycling, np.arange(200) < 40) + quirks)
    cells = write_cells(tmp_path / "cells.h5ad", rates, sample=sample.astype(str))
    dose = np.array([10, 100])[sample % 2]
    index = pd.DataFrame({"drug": sample % 3, "dose": dose, "index": cycling}, cells.index)
    flags = ["crossval", "--expression", tmp_path / "cells.h5ad", "--group", "sample"]
    flags += ["--components", 14, "--neighbours", 5]
    found = run(*flags, "--response", saved(index.rename_axis("cell")), "--folds", 4).dropna(
        subset="measured"
    )
    assert set(found.drug) == {f"{drug}@{dose}" for drug in range(3) for dose in (10, 100)}
    assert found.groupby(sample).fold.nunique().max() == 1
    assert metrics(tmp_path)["drug_spearman"] > 0.8
    assert metrics(tmp_path)["rmse"] < 0.6
    assert 0.85 < metrics(tmp_path)["coverage"] < 0.96
    # A response that is noise for each sample could be read off its cells' shared quirks.
    noise = pd.DataFrame(random.normal(size=(15, 8))).add_prefix("d").rename_axis("sample")
    run(*flags, "--response", saved(noise), "--folds", 3)
    assert metrics(tmp_path)["drug_spearman"] < 0.3
    assert metrics(tmp_path)["coverage"] > 0.7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--folds", 1], "2 or more"),
        (["--folds", 500], "there are 120"),
        (["--folds", "tissue"], "needs --tissue"),
        (["--shard", "2/2"], "I/N"),
        (["--grid", "seed=1,2"], "model's options only"),
        (["--dose", 1], "no unit"),
        (["--response-unit", "uM"], "cannot be a response"),
    ],
)
def test_wrong_options_are_refused(priorgraph, lines, tmp_path, flags, message):
    command = ["drug", "crossval", *lines.flags[:4], *flags, "--output", tmp_path / "out"]
    assert message in priorgraph(*command, status=2).stderr
    assert not any(tmp_path.iterdir())


def test_gdsc_beats_its_baselines(run, shared, tmp_path):
    def file(name):
        return shared / "drug" / f"gdsc_{name}"

    flags = ["--expression", file("expression.csv.gz"), "--response", file("ic50.csv.gz")]
    run("crossval", *flags, "--folds", file("folds.csv"), "--tissue", file("tissue.csv"))
    found = metrics(tmp_path)
    assert found["drug_spearman"] >= 0.365
    assert found["line_spearman"] >= 0.778
    assert found["models"]["graph"]["drug_spearman"] >= 0.345
    assert 0.87 <= found["coverage"] <= 0.93
    published = pd.read_csv(shared / "drug" / "baselines.tsv", sep="\t")
    published = published.query("panel == 'gdsc' and cv == '5fold'").set_index("model")
    for ours, theirs in [("ridge", "ridge"), ("tissue_mean", "tissue_drug_mean")]:
        for figure in ("line_spearman", "drug_spearman", "rmse"):
            assert found["models"][ours][figure] == pytest.approx(
                published[figure][theirs], abs=1e-3
            )
