"""Runs each page's priorgraph commands in order, on small simulated files of the names they use."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from input_files import simulate

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^(mpirun .*?)?(?:build/)?priorgraph (.*)$", re.MULTILINE)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return COMMAND.findall("".join(blocks).replace("\\\n", " "))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for seed, name in enumerate(["reference", "ref", "cells", "pbmc", "query", "new", "tumour"]):
        cells = simulate(120, seed)
        cells.obs["batch"] = cells.obs["sample"] = cells.obs["cluster"] = np.arange(120) // 40
        cells.write_h5ad(folder / f"{name}.h5ad")
    lines = simulate(40, 9).to_df()
    lines.to_csv(folder / "lines.csv", index_label="line")
    ic50 = pd.DataFrame({f"drug{i}": np.log1p(lines.iloc[:, 40 * i]) for i in range(3)})
    ic50.to_csv(folder / "ic50.csv", index_label="line")
    tissues = pd.DataFrame({"line": lines.index, "tissue": ["lung", "skin"] * 20})
    tissues.to_csv(folder / "tissues.csv", index=False)
    (folder / "drugs.csv").write_text("drug,name,max_conc_uM\ndrug0,A,2\ndrug1,B,5\n")

    shutil.copytree(ROOT / "configs", folder / "configs")
    (folder / "priors").mkdir()
    sets = "".join("\t".join([f"set{i}", "", *lines.columns[i::20]]) + "\n" for i in range(20))
    for name, text in {
        "reactome.gmt": sets,
        "priors/reactome_human.gmt": sets,
        "priors/ligand_receptor_human.tsv": "ligand\treceptor\nZNF1\tZNF2\n",
        "priors/genes.tsv": "human_symbol\tmouse_symbol\nZNF1\tZfp1\n",
    }.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_of_a_page_run(priorgraph, files, tmp_path, page):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    for launcher, text in commands(page):
        words = shlex.split(re.sub(r"--cells \d+", "--cells 300", text), comments=True)
        priorgraph(*words, "--force", ranks=2 if launcher else 1, cwd=tmp_path)
        if "--output" in words and "--dry-run" not in words:
            assert (tmp_path / words[words.index("--output") + 1]).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = re.findall(r"^#+ (.*)$", text, re.MULTILINE)
        slugs = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert not anchor or anchor in slugs
