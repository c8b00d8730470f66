"""scripts/fetch-priors, against made-up files in the makers' formats on a loopback server."""

import configparser
import http.server
import io
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def zipped(name, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def wikipathways(species, genes):
    return "".join(
        f"Path {i}%WikiPathways_20240210%WP{i}%{species}\turl\t{genes}\n" for i in (1, 2)
    )


FILES = {
    "ReactomePathways.gmt.zip": zipped(
        "ReactomePathways.gmt",
        "Insulin\tR-HSA-1\tINS\tTP53\nStress\tR-HSA-2\tTP53\nX\tR-HSA-3\tXIST\n",
    ),
    "": "wikipathways-20240210-gmt-Homo_sapiens.gmt wikipathways-20240210-gmt-Mus_musculus.gmt",
    "wikipathways-20240210-gmt-Homo_sapiens.gmt": wikipathways("Homo sapiens", "3630\t7157\t5"),
    "wikipathways-20240210-gmt-Mus_musculus.gmt": wikipathways("Mus musculus", "16334"),
    "omni_resource.csv": '"","source_genesymbol","target_genesymbol","resource"\n'
    '"1","INS","INSR","consensus"\n"2","A","B","other"\n"3","Ins2","Insr_Igf1r","mouseconsensus"\n',
    "hgnc_complete_set.txt": "hgnc_id\tsymbol\tname\tentrez_id\tensembl_gene_id\n"
    '1\tINS\t"insulin\t3630\tENSG1\n2\tTP53\tp53\t7157\tENSG2\n3\tXIST\tx\t\tENSG3\n',
    "HOM_MouseHumanSequence.rpt": "DB Class Key\tNCBI Taxon ID\tSymbol\tEntrezGene ID\n"
    "1\t10090\tIns1\t16333\n1\t9606\tINS\t3630\n2\t10090\tIns2\t16334\n2\t9606\tINS\t3630\n"
    "3\t10090\tTrp53\t22059\n3\t9606\tTP53\t7157\n",
    "MRK_ENSEMBL.rpt": "MGI:1\tIns2\tn\t1\t7\tENSMUSG2\nMGI:2\tGm1\tn\t1\t7\tENSMUSG9\n",
}


@pytest.fixture
def fetch(tmp_path):
    """Runs the script. The server spoils the reply for MRK_ENSEMBL.rpt in the way named."""
    fault = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rsplit("/", 1)[1]
            body = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
            spoiled = fault[-1] if name == "MRK_ENSEMBL.rpt" else None
            body = b"<html>moved</html>" if spoiled == "page" else body
            self.send_response(404 if spoiled == "absent" else 200)
            self.send_header("Content-Length", str(len(body) + (9 if spoiled == "cut" else 0)))
            self.end_headers()
            self.wfile.write(body)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(*flags, spoiled=None):
        fault.append(spoiled)
        command = [sys.executable, ROOT / "scripts" / "fetch_priors.py", *flags]
        command += ["--mirror", f"http://127.0.0.1:{server.server_port}"]
        command += ["--output", tmp_path / "priors"]
        return subprocess.run(command, capture_output=True, text=True, env={"no_proxy": "*"})

    yield run
    server.shutdown()
    server.server_close()


def contents(tmp_path):
    return {path.name: path.read_text() for path in (tmp_path / "priors").iterdir()}


def test_converts_and_records_every_source(fetch, tmp_path):
    assert fetch().returncode == 0
    files = contents(tmp_path)
    assert (
        files["reactome_mouse.gmt"]
        == "Insulin\tR-HSA-1\tIns1\tIns2\tTrp53\nStress\tR-HSA-2\tTrp53\n"
    )
    assert files["wikipathways_human.gmt"].startswith("Path 1 WP1\turl\tINS\tTP53\n")
    assert files["wikipathways_mouse.gmt"].endswith("\tIns2\n")
    assert files["ligand_receptor_mouse.tsv"] == "ligand\treceptor\nIns2\tInsr_Igf1r\n"
    for row in ("INS\tENSG1\tIns2\tENSMUSG2", "XIST\tENSG3\t\t", "\t\tGm1\tENSMUSG9"):
        assert row in files["genes.tsv"].splitlines()
    assert len(files["SOURCES.tsv"].splitlines()) == 8
    assert "Mus_musculus.gmt\t20240210\tCC0\t" in files["SOURCES.tsv"]
    for species in ("human", "mouse"):
        config = configparser.ConfigParser()
        config.read_string("[all]\n" + (ROOT / "configs" / f"{species}.ini").read_text())
        assert {path.removeprefix("../priors/") for path in config["all"].values()} < set(files)


@pytest.mark.parametrize("spoiled", ["absent", "cut", "page"])
def test_a_failed_download_changes_nothing(fetch, tmp_path, spoiled):
    failed = fetch(spoiled=spoiled)
    assert failed.returncode == 1
    assert "MRK_ENSEMBL.rpt" in failed.stderr.splitlines()[-1]
    assert not (tmp_path / "priors").exists()

    assert fetch().returncode == 0
    earlier = contents(tmp_path)
    assert "--force" in fetch().stderr
    assert fetch("--force", spoiled=spoiled).returncode == 1
    assert contents(tmp_path) == earlier
