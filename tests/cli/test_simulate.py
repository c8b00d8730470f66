import anndata
import numpy as np
import pytest
from sklearn.svm import LinearSVC


@pytest.fixture
def simulate(priorgraph, tmp_path):
    def run(name, *flags, ranks=1):
        priorgraph("simulate", "--output", tmp_path / name, *flags, ranks=ranks)
        return anndata.read_h5ad(tmp_path / name)

    return run


def logged(cells):
    return cells.X.multiply(1e4 / cells.X.sum(axis=1)).tocsr().log1p()


def test_ranks_threads_and_gzip_change_no_value(simulate, tmp_path):
    flags = ["--cells", 4500, "--genes", 4000]
    one = simulate("one.h5ad", *flags, "--threads", 1)
    assert one.shape == (4500, 4000)
    assert list(one.obs.columns) == ["cell_type", "batch"]
    for name, ranks, more in [("two", 2, []), ("small", 1, ["--gzip"]), ("small3", 3, ["--gzip"])]:
        other = simulate(f"{name}.h5ad", *flags, *more, ranks=ranks)
        assert (one.X != other.X).nnz == 0
        assert one.obs.equals(other.obs)
    assert (tmp_path / "small3.h5ad").stat().st_size < (tmp_path / "one.h5ad").stat().st_size / 2


def test_two_seeds_make_a_reference_and_a_query_that_is_not_trivial(simulate):
    reference = simulate("reference.h5ad", "--cells", 2000, "--seed", 1)
    query = simulate("query.h5ad", "--cells", 1000, "--seed", 2)
    assert reference.X.nnz / reference.n_obs == pytest.approx(1000, rel=0.05)
    assert set(query.obs.cell_type) == set(reference.obs.cell_type)
    assert set(query.obs.batch).isdisjoint(reference.obs.batch)
    assert set(query.obs_names).isdisjoint(reference.obs_names)
    assert reference.obs.cell_type.value_counts(normalize=True).min() < 0.02
    model = LinearSVC(random_state=0).fit(logged(reference), reference.obs.cell_type)
    assert 0.80 < model.score(logged(query), query.obs.cell_type) < 0.92


def test_genes_take_the_names_of_the_priors(simulate, tmp_path):
    (tmp_path / "sets.gmt").write_text("first\tabout\tCD4\tTP53\n")
    (tmp_path / "pairs.tsv").write_text("ligand\treceptor\nIL2\tIL2RA_IL2RB\n")
    priors = ["--pathways", tmp_path / "sets.gmt", "--ligand-receptor", tmp_path / "pairs.tsv"]
    cells = simulate("cells.h5ad", "--cells", 1, "--genes", 50, *priors, ranks=2)
    assert list(cells.var_names[:6]) == ["CD4", "IL2", "IL2RA", "IL2RB", "TP53", "SIM00001"]


def test_like_keeps_genes_types_and_depth(simulate, tmp_path):
    real = simulate("drawn.h5ad", "--cells", 400, "--genes", 600, "--types", 4, "--expressed", 200)
    real.var_names = [f"Gene{600 - i}" for i in range(600)]
    real.obs["kind"] = real.obs.cell_type.cat.rename_categories(["T, naive", "β", "NK", "B"])
    real.write_h5ad(tmp_path / "real.h5ad")
    flags = ["--cells", 800, "--like", tmp_path / "real.h5ad", "--labels", "kind"]
    cells = simulate("like.h5ad", *flags)
    assert list(cells.var_names) == list(real.var_names)
    assert set(cells.obs.cell_type) == set(real.obs.kind)
    assert cells.X.nnz / 800 == pytest.approx(real.X.nnz / 400, rel=0.08)
    assert np.corrcoef(logged(cells).mean(axis=0), logged(real).mean(axis=0))[0, 1] > 0.95
    assert (simulate("like3.h5ad", *flags, ranks=3).X != cells.X).nnz == 0
    assert simulate("more.h5ad", *flags, "--types", 9).obs.cell_type.nunique() == 9


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cells", 0], "--cells"),
        (["--cells", 10**9], "--cells"),
        (["--cells", 9, "--labels", "cell_type"], "--like and --labels"),
        (["--cells", 9, "--like", "absent.h5ad", "--labels", "cell_type"], "absent.h5ad"),
        (["--cells", 9, "--genes", 100, "--expressed", 51], "half of the 100 genes"),
    ],
)
def test_wrong_usage_is_refused_and_writes_nothing(priorgraph, tmp_path, flags, cause):
    done = priorgraph("simulate", "--output", tmp_path / "out.h5ad", *flags, status=2)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())
