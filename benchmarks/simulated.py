"""Simulated files of about 1,000 expressed genes in 20,000, written when first asked for."""

from dataclasses import dataclass
from pathlib import Path

from harness import LABELS, Argument, priorgraph

REFERENCE_SEED, QUERY_SEED = 11, 12
# Not the atlas of the tests and examples.
ATLAS_SEED = 7
# A smaller reference could not show each of its types.
LEAST_CELLS_PER_TYPE = 10


@dataclass(frozen=True)
class Simulated:
    folder: Path
    priors: list[Argument]

    def file(self, cells: int, types: int, seed: int) -> Path:
        path = self.folder / f"cells-{cells}-types-{types}-seed-{seed}.h5ad"
        if not path.exists():
            size: list[Argument] = ["--cells", cells, "--types", types]
            seeds: list[Argument] = ["--seed", seed, "--atlas-seed", ATLAS_SEED]
            priorgraph("simulate", *size, *seeds, *self.priors, "--output", path)
        return path

    def reference(self, cells: int, types: int) -> Path:
        return self.file(max(cells, LEAST_CELLS_PER_TYPE * types), types, REFERENCE_SEED)

    def query(self, cells: int, types: int) -> Path:
        return self.file(cells, types, QUERY_SEED)

    def training(self, cells: int, types: int) -> list[Argument]:
        """The flags that train on a reference, with both prior files."""
        return ["--reference", self.reference(cells, types), "--labels", LABELS, *self.priors]
