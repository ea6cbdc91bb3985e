"""How the comparisons beside this file were made, from synthetic data, by release a3c615f.

Every later release must open them, so keep them as they are. Each `.json` and `.txt` is what that
release printed as JSON and as a summary.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from pbcm_dask.interfaces.export import as_json
from pbcm_dask.interfaces.report_files import save

import pbcm_dask as pb

if __name__ == "__main__":
    here, delays = Path(__file__).parent, np.array([1, 2, 4, 8, 16])
    rates = np.array([[0.1], [0.15], [0.2], [0.25], [0.12]])
    recalled = np.random.default_rng(1).binomial(100, 0.9 * np.exp(-rates * delays))
    models = [pb.models.power, pb.models.exponential]
    options = {"x": "t", "counts": "k", "noise": pb.Binomial(100), "seed": 1, "replicates": 60}
    one = pb.compare(models, {"t": delays, "k": recalled[0]}, **options)
    table = {"subject": np.repeat(range(1, 6), 5), "t": np.tile(delays, 5), "k": recalled.ravel()}
    group = pb.compare(models, {k: v[:-1] for k, v in table.items()}, by="subject", **options)
    save(one, here / "synthetic_person_a3c615f.nc")
    with tempfile.TemporaryDirectory() as folder:
        saved = save(group, Path(folder, "group.zarr"))
        shutil.make_archive(str(here / "synthetic_group_a3c615f.zarr"), "zip", saved)
    for name, result in {"person": one, "group": group}.items():
        (here / f"synthetic_{name}_a3c615f.json").write_text(as_json(result) + "\n")
        (here / f"synthetic_{name}_a3c615f.txt").write_text(pb.summary(result) + "\n")
