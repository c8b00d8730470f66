"""Each way to install, tried outside the project's folder. All reuse the objects of the build."""

import os
import shutil
import subprocess
import sysconfig
import venv

import pytest
from conftest import ENVIRONMENT, EXECUTABLE, ROOT
from input_files import read_predictions, save, simulate

BUILD = EXECUTABLE.resolve().parent
HAS_CUDA = (BUILD / "libpriorgraph_cuda.so").exists()
CLEAN = {name: value for name, value in ENVIRONMENT.items() if name != "PRIORGRAPH"}
CACHE = BUILD / "CMakeCache.txt"

pytestmark = pytest.mark.skipif(
    not CACHE.exists() or "PRIORGRAPH_SANITIZE:BOOL=ON" in CACHE.read_text(),
    reason="the program under test is not in an ordinary build",
)

# A compiler launcher that takes each object from the build, so that pip has only to link.
REUSE = """#!/usr/bin/env bash
set -eu
while (($#)); do
  case $1 in -o) object=$2 ;; -MF) list=$2 ;; esac
  shift
done
cp "$REUSED_BUILD/$object" "$object"
echo "$object:" >"$list"
"""

CONSUMER = """cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
find_package(priorgraph 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE priorgraph::annotate)
add_custom_target(example ALL priorgraph::priorgraph simulate --cells 77 --output example.h5ad)
"""
MAIN = """#include <cstdio>
#include <priorgraph/features/dataset.hpp>
#include <priorgraph/parallel/session.hpp>
int main(int, char** arguments) {
  return priorgraph::parallel::run_session([&](const auto& world) {
    priorgraph::parallel::Log log;
    const auto cells = priorgraph::features::open_dataset(world, arguments[1], {}, log);
    return std::printf("%d", static_cast<int>(cells.cell_count())) < 0;
  });
}
"""


def run(*command, cwd=None, **variables):
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def check(tmp_path):
    """Annotates a pair with an installed program, and with an installed Python package."""
    query = simulate(80, 2)
    save(query, tmp_path, "query.h5ad")
    save(simulate(160, 1), tmp_path, "reference.h5ad")

    def annotate(program, python=None):
        flags = ["--reference", "reference.h5ad", "--labels", "cell_type", "--query", "query.h5ad"]
        run(program, "annotate", *flags, "--output", "out", cwd=tmp_path)
        assert list(read_predictions(tmp_path / "out").best_label) == list(query.obs.cell_type)
        if python:
            script = """import anndata, priorgraph
cells = anndata.read_h5ad("query.h5ad")
priorgraph.annotate(cells, reference="reference.h5ad", labels="cell_type")
assert list(cells.obs.priorgraph_best_label) == list(cells.obs.cell_type)
print(priorgraph.executable())"""
            assert run(python, "-c", script, cwd=tmp_path).strip() == str(program)

    return annotate


def finds_cuda_module(program):
    """Whether the loader, given the module's bare name, finds an installed one by the run path."""
    listing = run("ldd", program, LD_PRELOAD="libpriorgraph_cuda.so")
    return f"libpriorgraph_cuda.so => {program.parent}/" in listing


def test_cmake_install_and_the_exported_targets(check, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    check(prefix / "bin" / "priorgraph")
    assert finds_cuda_module(prefix / "bin" / "priorgraph") == HAS_CUDA
    assert os.access(prefix / "share" / "priorgraph" / "jobs" / "submit-array", os.X_OK)

    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    (tmp_path / "main.cpp").write_text(MAIN)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build" / "consumer", tmp_path / "build" / "example.h5ad") == "77"


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_debian_packages(check, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", cwd=tmp_path)
    [main] = tmp_path.glob("priorgraph_*.deb")
    depends = run("dpkg-deb", "--field", main, "Depends")
    assert all(name in depends for name in ("libpetsc", "libhdf5-openmpi", "openmpi-bin"))
    assert "nccl" not in depends and "cublas" not in depends
    run("dpkg", "--dry-run", "--force-not-root", "--install", main, PATH=CLEAN["PATH"] + ":/sbin")
    for package in tmp_path.glob("*.deb"):
        run("dpkg-deb", "--extract", package, tmp_path / "root")
    program = tmp_path / "root" / "usr" / "bin" / "priorgraph"
    check(program)
    assert finds_cuda_module(program) == HAS_CUDA


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the project's files as they are now."""
    folder = tmp_path_factory.mktemp("source")
    ignored = shutil.ignore_patterns(".*", "build", "build-*", "quickstart-output", "tests")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    shutil.copy(ROOT / ".gitignore", folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Add all"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture
def pip(tmp_path):
    """pip in the new environment tmp_path/env, which borrows this one's packages."""
    pytest.importorskip("scikit_build_core")
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    launcher = tmp_path / "reuse"
    launcher.write_text(REUSE)
    launcher.chmod(0o755)
    launchers = ";".join(f"CMAKE_{kind}_COMPILER_LAUNCHER={launcher}" for kind in ("CXX", "CUDA"))
    variables = {"SKBUILD_CMAKE_DEFINE": launchers, "REUSED_BUILD": str(BUILD)}
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    python = tmp_path / "env" / "bin" / "python"
    return lambda *words: run(python, "-m", "pip", *words, *offline, cwd=tmp_path, **variables)


def cuda_setting(wanted):
    return f"--config-settings=cmake.args=-DPRIORGRAPH_CUDA={'ON' if wanted else 'OFF'}"


def test_pip_from_a_wheel(pip, source, check, tmp_path):
    pip("wheel", source, cuda_setting(HAS_CUDA))
    [wheel] = tmp_path.glob("priorgraph-*-py3-none-linux_*.whl")
    pip("install", wheel)
    programs = tmp_path / "env" / "bin"
    check(programs / "priorgraph", programs / "python")
    assert finds_cuda_module(programs / "priorgraph") == HAS_CUDA
    assert any((tmp_path / "env").glob("lib/*/site-packages/priorgraph/py.typed"))


def test_pip_from_a_git_url_without_cuda(pip, source, check, tmp_path):
    pip("install", f"git+{source.as_uri()}", cuda_setting(False))
    programs = tmp_path / "env" / "bin"
    check(programs / "priorgraph", programs / "python")
    assert not finds_cuda_module(programs / "priorgraph")


def test_pip_without_the_program_uses_the_one_on_path(pip, source, tmp_path):
    pip("install", source, "--config-settings=wheel.cmake=false")
    script = "import priorgraph; print(priorgraph.executable())"
    found = run(tmp_path / "env" / "bin" / "python", "-c", script, cwd=tmp_path, PATH=str(BUILD))
    assert found.strip() == str(BUILD / "priorgraph")
