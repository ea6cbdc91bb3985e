"""Write the store of the current format that all later releases must open.

    python -m tests.storage.stored.regenerate

Run it when FORMAT is raised, and keep the earlier files. The numbers beside a store are those that
were in memory when it was made, so the test does not depend on today's fitters.
"""

import json
import tempfile
import zipfile
from pathlib import Path

from pbcm_dask.storage.manifest import FORMAT
from tests.small_study import coins, decay, finished, study

if __name__ == "__main__":
    options = {"models": (decay, coins), "replicates": 3, "points": (2, 3), "chunk": 2}
    options["criteria"] = ["rmsd"]
    stem = Path(__file__).with_name(f"synthetic_format_{FORMAT}")
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(stem.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        finished(folder, **options)
        for file in sorted(Path(folder).rglob("*")):
            # Reading needs no simulator's table, whose parts would be most of the files.
            if file.is_file() and not file.match("table_*/c.*"):
                archive.write(file, file.relative_to(folder))
    numbers = study(**options).compute().to_dict()
    stem.with_suffix(".json").write_text(json.dumps(numbers, separators=(",", ":")) + "\n")
