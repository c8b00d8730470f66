"""scripts/quickstart, in a copy of the project whose build and download are stand-ins."""

import json
import shutil
import subprocess

import pytest
from conftest import ENVIRONMENT, EXECUTABLE, ROOT
from input_files import read_predictions, save, simulate

FETCH = """cd "$(dirname "$0")/.."; echo "$@" >fetched; mkdir priors; cd priors
for set in {1..12}; do printf 'set%s\\t' $set; printf "\\\\tG${set}x%s" {1..30}; echo; done \\
  >reactome_human.gmt
printf 'ligand\\treceptor\\nG1x1\\tG2x1\\n' >ligand_receptor_human.tsv
printf 'human_symbol\\tmouse_symbol\\nG1x1\\tM1\\n' >genes.tsv"""


@pytest.fixture
def quickstart(tmp_path):
    project = tmp_path / "the project"
    for folder in ("scripts", "configs"):
        shutil.copytree(ROOT / folder, project / folder)
    (project / "build").mkdir()
    (project / "build" / "priorgraph").symlink_to(EXECUTABLE.resolve())

    def run(*flags, fetch="exit 1"):
        for name, script in {"build": 'echo "built with $*"', "fetch-priors": fetch}.items():
            (project / "scripts" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        command = [project / "scripts" / "quickstart", *flags]
        return subprocess.run(
            command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True
        )

    return run


def test_annotates_the_example_with_fetched_priors(quickstart, tmp_path):
    done = quickstart("--mirror", "file:///copy", fetch=FETCH)
    assert done.returncode == 0, done.stderr
    assert "built with -DPRIORGRAPH_TESTS=OFF" in done.stdout
    assert (tmp_path / "the project" / "fetched").read_text() == "--mirror=file:///copy\n"
    output = tmp_path / "quickstart-output" / "example" / "annotation"
    options = json.loads((output / "run.json").read_text())["options"]
    assert options["pathways"].endswith("priors/reactome_human.gmt")
    assert json.loads((output / "metrics.json").read_text())["accuracy"] > 0.8


def test_annotates_own_files_when_the_download_fails(quickstart, tmp_path):
    query = simulate(100, 2)
    save(query, tmp_path, "my query.h5ad")
    save(simulate(200, 1), tmp_path, "reference.h5ad")
    flags = ["--reference", "reference.h5ad", "--labels", "cell_type", "--query", "my query.h5ad"]
    done = quickstart(*flags, "--output", "my labels")
    assert done.returncode == 0, done.stderr
    assert "without prior files" in done.stderr
    assert list(read_predictions(tmp_path / "my labels").best_label) == list(query.obs.cell_type)

    again = quickstart(*flags, "--output=my labels", "--no-priors", fetch=FETCH)
    assert again.returncode == 2 and "pass --force" in again.stderr
    assert not (tmp_path / "the project" / "fetched").exists()
