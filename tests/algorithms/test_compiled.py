import os
import subprocess
import sys

import pytest

MODULE = """
from assay.algorithms.compiled import kernel

def double(x):
    return 2 * x

double.__module__ = "assay.algorithms.compiled"  # The message is for our own kernels.
print(kernel(double)(21))
"""


@pytest.mark.parametrize(("blocked", "compiles"), [(["__pycache__"], 1), (["__pycache__", "home"], 2)])
def test_a_read_only_install_caches_in_the_users_folder_or_else_compiles_each_time(folder, blocked, compiles):
    (folder / "example.py").write_text(MODULE)
    for name in blocked:  # A file in a folder's place stops even root from writing there.
        (folder / name).touch()
    home = str(folder / "home")
    settings = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    runs = [subprocess.run([sys.executable, "example.py"], env=settings, capture_output=True, text=True) for _ in "12"]
    assert [run.stdout for run in runs] == ["42\n", "42\n"]
    assert sum("Compiling" in run.stderr for run in runs) == compiles
