"""The files of deploy/, made small and kept on loopback."""

from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[2] / "deploy"


def queue_file(kind, folder, *worker_arguments, **changes):
    content = yaml.safe_load((DEPLOY / f"{kind}.yaml").read_text())
    content["jobqueue"][kind] |= {
        "cores": 2,
        "memory": "4GB",
        "scheduler-options": {"host": "127.0.0.1"},
        "worker-extra-args": ["--host", "127.0.0.1", *worker_arguments],
    } | {name.replace("_", "-"): value for name, value in changes.items()}
    (file := folder / f"{kind}.yaml").write_text(yaml.safe_dump(content))
    return file
