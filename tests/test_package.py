"""The package works when it is installed, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import assay

ROOT = Path(__file__).parents[1]


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.package
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_without_extras_runs_the_main_job(source, folder):
    run(sys.executable, "-m", "venv", "env")
    if source == "wheel":
        run("env/bin/pip", "wheel", "--no-deps", ROOT)
    run(
        "env/bin/pip",
        "install",
        "--no-compile",
        next(folder.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}",
    )
    shutil.copy(ROOT / "examples" / "customers.csv", folder)
    run("env/bin/assay", "prepare", "customers.csv", "--target", "churned", "-o", "clean.parquet")
    assert all(dtype.is_numeric() for dtype in pl.read_parquet("clean.parquet").drop("churned").dtypes)
    assert (folder / "clean.assay" / "report.html").stat().st_size > 100_000
    assert list(folder.glob("env/lib/*/site-packages/assay/py.typed"))
    missing = subprocess.run(["env/bin/assay", "explore", "--no-browser"], capture_output=True, text=True, timeout=60)
    assert missing.returncode == 1 and 'pip install ".[explorer]"' in missing.stderr


def test_every_public_name_exists():
    assert all(getattr(assay, name) for name in dir(assay))


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], ["polars", "pydantic", "numpy"]),
        (
            ["prepare", str(ROOT / "examples" / "customers.csv"), "--target", "churned"],
            ["numba", "sklearn", "scipy", "pandas"],
        ),
    ],
)
def test_start_up_leaves_heavy_libraries_alone(words, unwanted):
    program = f"import sys, assay.cli; assay.cli.application()({words}, standalone_mode=False); print(*sys.modules)"
    assert set(run(sys.executable, "-c", program).stdout.splitlines()[-1].split()) & set(unwanted) == set()
