import os
import shutil
import subprocess
import sys
from pathlib import Path

import pbcm_dask

_IMPORT_KERNELS = """
import importlib, pathlib, pbcm_dask
for file in pathlib.Path("pbcm_dask").rglob("*.py"):
    if any(word in file.read_text("utf-8") for word in ("@kernel", "njit")):
        importlib.import_module(".".join(file.with_suffix("").parts))
print(pbcm_dask.__file__)
"""


def test_kernels_are_imported_where_no_cache_can_be_written(tmp_path):
    source, ignored = Path(pbcm_dask.__file__).parent, shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(source, tmp_path / "pbcm_dask", ignore=ignored)
    # Files in the way of every cache folder stop even root, whom permissions do not.
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(home))
    command, env = [sys.executable, "-c", _IMPORT_KERNELS], os.environ | homes
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.stdout.startswith(str(copy)), ran.stderr
