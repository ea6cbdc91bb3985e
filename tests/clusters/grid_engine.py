"""Debian's Grid Engine with one node, around a command: `python -m tests.clusters.grid_engine ...`.

Its daemons cannot be told where to listen. So they and the command run in a network namespace
of their own, which has only loopback.
"""

import fcntl
import getpass
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.loopback import wait_for

PROGRAMS, SHARED = Path("/usr/lib/gridengine"), Path("/usr/share/gridengine")
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def why_not():
    """Why it cannot run here, or None."""
    if not all((PROGRAMS / name).exists() for name in ("sge_qmaster", "sge_execd", "qsub")):
        return "Grid Engine is not installed (gridengine-master, -exec and -client)"
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "Grid Engine needs a network namespace, which this user may not make"
    return None


def ask(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _with(text, **settings):
    for name, value in settings.items():
        text = re.sub(rf"(?m)^{name}\s.*", f"{name} {value}", text)
    return text


def _only_loopback():
    os.unshare(os.CLONE_NEWNET)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _create_cell(home):
    (common := home / "default/common").mkdir(parents=True)
    for name in "spool", "qmaster/job_scripts", "execd":
        (home / name).mkdir(parents=True)
    bootstrap = _with(
        (SHARED / "default-bootstrap").read_text(),
        admin_user="none",
        spooling_params=home / "spool",
        binary_path=PROGRAMS,
        qmaster_spool_dir=home / "qmaster",
    )
    (common / "bootstrap").write_text(bootstrap)
    (common / "act_qmaster").write_text("localhost\n")
    (common / "host_aliases").write_text(f"localhost {socket.gethostname()}\n")
    configuration = _with(
        (SHARED / "default-configuration").read_text(),
        execd_spool_dir=home / "execd",
        mailer="/bin/true",
        min_uid=0,
        min_gid=0,
        load_report_time="00:00:01",
        login_shells="none",
    )
    (home / "global").write_text(configuration)
    ask("spoolinit", "berkeleydb", "libspoolb", home / "spool", "init")
    ask("spooldefaults.bin", "configuration", home / "global")
    ask("spooldefaults.bin", "complexes", SHARED / "util/resources/centry")
    ask("spooldefaults.bin", "usersets", SHARED / "util/resources/usersets")
    ask("spooldefaults.bin", "managers", getpass.getuser())


def _add_queue(home):
    def load(option, text):
        (home / "object").write_text(text)
        ask("qconf", option, home / "object")

    ask("qconf", "-as", "localhost")
    load("-Msconf", _with(ask("qconf", "-ssconf"), schedule_interval="0:0:1"))
    load(
        "-Ap",
        "pe_name smp\nslots 32\nuser_lists none\nxuser_lists none\nstart_proc_args none\n"
        "stop_proc_args none\nallocation_rule $pe_slots\ncontrol_slaves false\n"
        "job_is_first_task true\nurgency_slots min\naccounting_summary false\nqsort_args none\n",
    )
    own = {"qname": "all.q", "hostlist": "localhost", "slots": 32, "pe_list": "smp"}
    load("-Aq", _with(ask("qconf", "-sq"), load_thresholds="none", **own))


@contextmanager
def one_node():
    _only_loopback()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {
            "SGE_ROOT": str(home),
            "SGE_CELL": "default",
            "SGE_QMASTER_PORT": "6444",
            "SGE_EXECD_PORT": "6445",
            "SGE_ND": "1",  # stay in the foreground
            "LD_LIBRARY_PATH": str(PROGRAMS),
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        }

        def start(name):
            daemon = stack.enter_context(subprocess.Popen([name], stdout=subprocess.DEVNULL))
            stack.callback(daemon.kill)

        _create_cell(home)
        start("sge_qmaster")
        wait_for(lambda: not subprocess.run(["qconf", "-sh"], capture_output=True).returncode, 20)
        _add_queue(home)
        start("sge_execd")
        try:
            yield
        finally:
            subprocess.run(["qdel", "-u", getpass.getuser()], capture_output=True)
            wait_for(lambda: not ask("qstat"))


if __name__ == "__main__":
    with one_node():
        sys.exit(subprocess.run(sys.argv[1:]).returncode)
