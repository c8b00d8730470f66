"""Downloads gene sets, ligand-receptor pairs and gene names for human and mouse from their makers.

Either all files are written or none. SOURCES.tsv records each download's version and licence.
"""

import argparse
import csv
import hashlib
import http.client
import io
import re
import sys
import tempfile
import urllib.request
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

REACTOME = "reactome.org/download/current/ReactomePathways.gmt.zip"
WIKIPATHWAYS = "data.wikipathways.org/current/gmt/"
LIANA_COMMIT = "8f8f3d6617b190aaaf0d50fdff68aa16426abaf8"
LIANA = (
    f"raw.githubusercontent.com/saezlab/liana-py/{LIANA_COMMIT}/liana/resource/omni_resource.csv"
)
HGNC = "storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"
MGI = "www.informatics.jax.org/downloads/reports/"
LARGEST_DOWNLOAD = 300 << 20
SILENCE_SECONDS = 20

Rows = list[list[str]]
Parsed = TypeVar("Parsed")


class FetchError(Exception):
    pass


class Downloads:
    """Fetches files, and keeps the record of where each came from."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.record: Rows = [["url", "version", "licence", "fetched", "sha256"]]

    def fetch(
        self, address: str, parse: Callable[[bytes], Parsed], licence: str = "", version: str = ""
    ) -> Parsed:
        """What `parse` makes of a file. Those with a licence are recorded."""
        url = self.prefix + address
        print(f"Fetching {url}", file=sys.stderr)
        request = urllib.request.Request(url, headers={"User-Agent": "priorgraph-fetch-priors"})
        try:
            with urllib.request.urlopen(request, timeout=SILENCE_SECONDS) as reply:
                content = reply.read(LARGEST_DOWNLOAD + 1)
                headers = reply.headers
        except (OSError, http.client.HTTPException) as error:
            raise FetchError(f"{url}: {error}") from error
        if len(content) > LARGEST_DOWNLOAD:
            raise FetchError(f"{url}: is past the limit of {LARGEST_DOWNLOAD >> 20} MB")
        if headers.get("Content-Length", str(len(content))) != str(len(content)):
            raise FetchError(f"{url}: the download was cut short")
        try:
            parsed = parse(content)
        except (LookupError, ValueError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
            raise FetchError(f"{url}: is not in the expected format ({error!r})") from error
        if not parsed:
            raise FetchError(f"{url}: is not in the expected format (it has no usable rows)")
        if licence:
            version = version or headers.get("Last-Modified", "not stated")
            today = datetime.now(UTC).date().isoformat()
            self.record.append([url, version, licence, today, hashlib.sha256(content).hexdigest()])
        return parsed


def split_rows(content: bytes, delimiter: str = "\t") -> Rows:
    text = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline="")
    # The tab-separated files have stray quotes in free text.
    rows = csv.reader(text, delimiter=delimiter, quotechar=None if delimiter == "\t" else '"')
    return [row for row in rows if row]


def columns(*titles: str, delimiter: str = "\t") -> Callable[[bytes], Rows]:
    def parse(content: bytes) -> Rows:
        header, *rows = split_rows(content, delimiter)
        places = [header.index(title) for title in titles]
        return [[row[place] if place < len(row) else "" for place in places] for row in rows]

    return parse


def gene_sets(content: bytes) -> Rows:
    return [row for row in split_rows(content) if len(row) > 2]


def zipped_gene_sets(content: bytes) -> Rows:
    with zipfile.ZipFile(io.BytesIO(content)).open("ReactomePathways.gmt") as member:
        return gene_sets(member.read(LARGEST_DOWNLOAD))


def mouse_ensembl_ids(content: bytes) -> dict[str, str]:
    rows = split_rows(content)
    return {row[1]: row[5] for row in rows if len(row) > 5 and row[5].startswith("ENSMUSG")}


def renamed(sets: Rows, names: Callable[[str], Iterable[str]]) -> Rows:
    """The sets that still have genes once each gene is replaced by its `names`."""
    rows = [
        [title, note, *sorted({new for old in genes for new in names(old)})]
        for title, note, *genes in sets
    ]
    return [row for row in rows if len(row) > 2]


def orthologs_by_human_symbol(homology: Rows) -> dict[str, list[str]]:
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for group, taxon, symbol, _ in homology:
        members[group, taxon].append(symbol)
    orthologs: dict[str, list[str]] = defaultdict(list)
    for group, taxon, symbol, _ in homology:
        if taxon == "9606":
            orthologs[symbol] += members[group, "10090"]
    return orthologs


def gene_table(human: Rows, mouse_ids: dict[str, str], orthologs: dict[str, list[str]]) -> Rows:
    """Every gene of both species, with orthologs in one row."""
    rows = [
        [symbol, ensembl, mouse, mouse_ids.get(mouse, "")]
        for symbol, ensembl, _ in human
        for mouse in sorted(set(orthologs.get(symbol) or [""]))
    ]
    paired = {row[2] for row in rows}
    rows += [
        ["", "", mouse, ensembl] for mouse, ensembl in mouse_ids.items() if mouse not in paired
    ]
    return [["human_symbol", "human_ensembl", "mouse_symbol", "mouse_ensembl"], *rows]


def wikipathways(downloads: Downloads, species: str, symbols: dict[str, str]) -> Rows:
    pattern = rf"wikipathways-(\d{{8}})-gmt-{species}\.gmt".encode()
    date = max(downloads.fetch(WIKIPATHWAYS, lambda page: re.findall(pattern, page))).decode()
    address = f"{WIKIPATHWAYS}wikipathways-{date}-gmt-{species}.gmt"
    sets = downloads.fetch(address, gene_sets, "CC0", date)
    # A title is name%release%id%species.
    sets = [[" ".join(title.split("%")[0:3:2]), *rest] for title, *rest in sets]
    return renamed(sets, lambda entrez: [symbols[entrez]] if entrez in symbols else [])


def fetch_all(downloads: Downloads) -> dict[str, Rows]:
    reactome = downloads.fetch(REACTOME, zipped_gene_sets, "CC0")
    pairs = downloads.fetch(
        LIANA,
        columns("resource", "source_genesymbol", "target_genesymbol", delimiter=","),
        "GPL-3.0; each database in it has its own terms",
        LIANA_COMMIT,
    )
    human = downloads.fetch(HGNC, columns("symbol", "ensembl_gene_id", "entrez_id"), "CC0")
    homology = downloads.fetch(
        MGI + "HOM_MouseHumanSequence.rpt",
        columns("DB Class Key", "NCBI Taxon ID", "Symbol", "EntrezGene ID"),
        "CC BY 4.0",
    )
    mouse_ids = downloads.fetch(MGI + "MRK_ENSEMBL.rpt", mouse_ensembl_ids, "CC BY 4.0")
    orthologs = orthologs_by_human_symbol(homology)
    # Entrez ids are unique across species.
    symbols = {row[-1]: row[-2] for row in homology} | {row[2]: row[0] for row in human}
    symbols.pop("", None)

    def pairs_of(resource: str) -> Rows:
        return [["ligand", "receptor"], *(row[1:] for row in pairs if row[0] == resource)]

    return {
        "reactome_human.gmt": reactome,
        "reactome_mouse.gmt": renamed(reactome, lambda symbol: orthologs.get(symbol, [])),
        "wikipathways_human.gmt": wikipathways(downloads, "Homo_sapiens", symbols),
        "wikipathways_mouse.gmt": wikipathways(downloads, "Mus_musculus", symbols),
        "ligand_receptor_human.tsv": pairs_of("consensus"),
        "ligand_receptor_mouse.tsv": pairs_of("mouseconsensus"),
        "genes.tsv": gene_table(human, mouse_ids, orthologs),
        # Last, so that its presence means that all the others are there.
        "SOURCES.tsv": downloads.record,
    }


def write_together(files: dict[str, Rows], folder: Path) -> None:
    for name, rows in files.items():
        if len(rows) < 2:
            raise FetchError(f"the downloads give next to nothing for {name}")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        for name, rows in files.items():
            text = "".join("\t".join(row) + "\n" for row in rows)
            Path(staging, name).write_text(text, encoding="utf-8")
        for name in files:
            Path(staging, name).replace(folder / name)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="scripts/fetch-priors", description=__doc__)
    default = Path(__file__).resolve().parents[1] / "priors"
    parser.add_argument("--output", type=Path, default=default, help="default: %(default)s")
    parser.add_argument("--mirror", metavar="URL", help="fetch https://HOST/PATH as URL/HOST/PATH")
    parser.add_argument("--force", action="store_true", help="replace an earlier download")
    options = parser.parse_args(arguments)
    if (options.output / "SOURCES.tsv").exists() and not options.force:
        print(f"{options.output} is already filled; --force fetches again.", file=sys.stderr)
        return 0
    try:
        prefix = options.mirror.rstrip("/") + "/" if options.mirror else "https://"
        write_together(fetch_all(Downloads(prefix)), options.output)
    except (FetchError, OSError, ValueError) as error:
        print(f"fetch-priors: error: {error}", file=sys.stderr)
        return 1
    print(f"Wrote {options.output}; SOURCES.tsv lists versions and licences.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
