"""Public sample files of each format, written by many versions of other programs."""

import csv
import json

import pytest


@pytest.mark.parametrize("ranks", [1, 3])
def test_inspect_agrees_with_the_expected_values(priorgraph, shared, ranks):
    folder = shared / "formats"
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        path = folder / row["file"]
        if row["sum"] == "NA":
            assert (
                "no expression matrix" in priorgraph("inspect", path, ranks=ranks, status=2).stderr
            )
            continue
        genome = []
        if "two_genomes" in row["file"]:
            assert "--genome" in priorgraph("inspect", path, ranks=ranks, status=2).stderr
            genome = ["--genome", row["notes"].split()[-1]]
        found = json.loads(priorgraph("inspect", path, "--json", *genome, ranks=ranks).stdout)
        for key in ("cells", "genes", "first_cell", "first_gene"):
            assert str(found[key]) == row[key], path
        assert found["sum"] == pytest.approx(float(row["sum"]), rel=1e-6), path


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("formats/anndata_0.5_pbmc68k.h5ad", {"matrix": "raw/X", "scale": "log"}),
        ("formats/zellkonverter_example.h5ad", {"matrix": "layers/counts", "scale": "counts"}),
        ("formats/mtx_scvi_protein", {"genes": 100, "dropped_features": 17}),
        ("formats/10x_v3_probes.h5", {"gene_column": "gene_name"}),
        ("cells/pbmc_10x_3pv1.h5ad", {"scale": "log", "base_assumed": False}),
        ("cells/pancreas_wang.h5ad", {"scale": "log2", "base_assumed": False}),
        ("cells/tumour_headneck.h5ad", {"scale": "log2", "base_assumed": True}),
        ("cells/interneurons_tasic.h5ad", {"scale": "tpm"}),
        ("drug/gdsc_expression.csv.gz", {"scale": "scaled", "gene_column": "header"}),
        ("drug/gdscrna_expression.csv.gz", {"scale": "log2", "gene_column": "header"}),
    ],
)
def test_detection_on_real_data(priorgraph, shared, name, used):
    found = json.loads(priorgraph("inspect", shared / name, "--json").stdout)["used"]
    assert {key: found[key] for key in used} == used
