"""Cell-type annotation and drug response for AnnData, by running the priorgraph program.

Each function takes its command's flags as keywords, with underscores for hyphens. Where a flag
names a file, the value may also be an AnnData, a DataFrame or a Series. `launcher` starts several
ranks, as in `launcher=["mpirun", "-n", "4"]`.
"""

from . import drug
from ._cell_types import annotate, crossval, markers, train
from ._program import InputError, PriorgraphError, PriorgraphWarning, executable
from ._results import Results

__all__ = [
    "InputError",
    "PriorgraphError",
    "PriorgraphWarning",
    "Results",
    "annotate",
    "crossval",
    "drug",
    "executable",
    "markers",
    "train",
]
