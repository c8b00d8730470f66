"""Damaged input and failing output give one clear error, quickly and in little memory."""

import os
import resource
import shlex

import h5py
import numpy as np
import pytest
from input_files import FORMATS, save, simulate

SANITIZED = "ASAN_OPTIONS" in os.environ


def limited(kind, amount):
    return lambda: resource.setrlimit(kind, (amount, amount))


@pytest.fixture(scope="module")
def data():
    return simulate(60, 1)


@pytest.fixture(scope="module")
def refusal(priorgraph):
    def run(*arguments, ranks=1):
        # The address sanitizer maps terabytes.
        cap = None if SANITIZED else limited(resource.RLIMIT_DATA, 1 << 30)
        done = priorgraph(*arguments, "--quiet", ranks=ranks, status=2, timeout=30, preexec_fn=cap)
        assert done.stderr.count("priorgraph: error:") == 1
        assert done.stdout == ""
        return done.stderr

    return run


@pytest.fixture(scope="module")
def files(priorgraph, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    path = save(data, folder)
    priorgraph("train", "--reference", path, "--labels", "cell_type", "--output", folder / "m.h5")
    return path, folder / "m.h5"


@pytest.mark.parametrize(("turn", "name"), list(enumerate(FORMATS)))
def test_a_truncated_file(refusal, data, tmp_path, turn, name):
    path = save(data, tmp_path, name)
    cut = next(path.glob("matrix.*")) if path.is_dir() else path
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3 + 1])
    assert str(cut) in refusal("inspect", path, ranks=3 if turn % 3 == 0 else 1)


def replace(file, name, **dataset):
    del file[name]
    file.create_dataset(name, **dataset)


def damage_last_chunk(file):
    data = file["X/data"].id
    data.write_direct_chunk(data.get_chunk_info(data.get_num_chunks() - 1).chunk_offset, b"x" * 99)


def declare_billions_of_cells(file):
    file["X"].attrs["shape"] = (10**9, 600)
    replace(file, "X/indptr", shape=(10**9 + 1,), dtype="i8", chunks=(1000,))


def set_last(name, value):
    return lambda file: file[name].__setitem__(-1, value)


DAMAGE = {
    "damaged chunk": damage_last_chunk,
    "declares 1000000001 values": declare_billions_of_cells,
    "past the limit": lambda file: file["X"].attrs.create("shape", (60, 10**12)),
    "declares 1000000000000 values": lambda file: replace(
        file, "obs/_index", shape=(10**12,), dtype="S8", chunks=(99,)
    ),
    "600 genes, but 2 are named": lambda file: replace(file, "var/_index", data=["a", "b"]),
    "points outside": set_last("X/indices", 600),
    "not finite": set_last("X/data", np.nan),
    "is negative": set_last("X/data", -2),
    "'X/indices' is missing": lambda file: file.pop("X/indices"),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("cause", DAMAGE)
def test_an_inconsistent_h5ad(refusal, data, files, tmp_path, cause, ranks):
    path = save(data, tmp_path, "gzip.h5ad")
    with h5py.File(path, "r+") as file:
        DAMAGE[cause](file)
    flags = ["--query", path, "--model", files[1], "--output", tmp_path / "out"]
    assert cause in refusal("annotate", *flags, ranks=ranks)
    assert list(tmp_path.iterdir()) == [path]


def test_absurd_sizes_in_other_formats(refusal, data, tmp_path):
    folder = save(data, tmp_path, "folder")
    banner = "%%MatrixMarket matrix coordinate integer general\n"
    for sizes, cause in [(f"600 {10**15} 1", "past the limit"), (f"600 60 {10**17}", "truncated")]:
        (folder / "matrix.mtx").write_text(f"{banner}{sizes}\n1 1 1\n")
        assert cause in refusal("inspect", folder)
    with h5py.File(save(data, tmp_path, "cells.loom"), "r+") as file:
        replace(file, "matrix", shape=(600, 10**9), dtype="f4", chunks=(64, 64))
    assert "60 are named" in refusal("inspect", tmp_path / "cells.loom")


@pytest.mark.parametrize("name", ["it's.rds", "cells.zarr"])
def test_other_formats_get_the_command_that_converts_them(refusal, tmp_path, name):
    path = tmp_path / name
    path.touch()
    words = shlex.split(refusal("inspect", path).splitlines()[-1])
    assert words[-2:] == [str(path), str(path.with_suffix(".h5ad"))]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_bad_model(refusal, files, tmp_path, ranks):
    query, good = files
    model = tmp_path / "m.h5"

    def message(path=model):
        flags = ["--query", query, "--model", path, "--output", tmp_path / "out"]
        return refusal("annotate", *flags, ranks=ranks)

    content = good.read_bytes()
    middle = len(content) // 2
    model.write_bytes(content[:middle])
    assert "truncated" in message()
    model.write_bytes(content[:middle] + b"\xff" * 4096 + content[middle + 4096 :])
    assert "damaged" in message()
    model.write_bytes(content)
    with h5py.File(model, "r+") as file:
        file.attrs["format_version"] = 99
    assert "version 99" in message()
    assert "not a priorgraph model" in message(query)


def test_earlier_results_and_inputs_stay_whole(priorgraph, refusal, files, tmp_path):
    query, model = files
    output = tmp_path / "out"
    command = ["annotate", "--query", query, "--model", model, "--output", output]
    priorgraph(*command)
    earlier = {path: path.read_bytes() for path in output.iterdir()}
    assert "--force" in refusal(*command, ranks=3)
    for room, flags in [(500, []), (query.stat().st_size + 100, ["--h5ad"])]:
        full_disk = limited(resource.RLIMIT_FSIZE, room)
        failed = priorgraph(*command, "--force", *flags, status=1, preexec_fn=full_disk)
        assert "cannot be written" in failed.stderr
    assert {path: path.read_bytes() for path in output.iterdir()} == earlier

    train = ["train", "--reference", query, "--labels", "cell_type", "--force", "--output"]
    assert "is an input" in refusal(*train, query)
    assert "cannot write there" in refusal(*train, "/proc/m.h5", ranks=3)
