"""Runs the workflow through a real one-node Slurm, which it starts on loopback and stops again.

    python -m tests.slurm [SNAKEMAKE OPTIONS]

It needs Debian's slurm-wlm and munge, and root. Their own config, key and sockets are not used.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shlex import quote

from tests.scenes import REPOSITORY

# The node claims enough for the profile as it stands. Its GPU is a stand-in that torch never finds.
SLURM_CONF = """
ClusterName=dmgnn
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=32000 Gres=gpu:1
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def _wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.3)


@contextmanager
def _daemon(command, folder, environment):
    log = folder / f"{command[0]}.log"
    with log.open("w") as stream:
        # In a session of its own, so that Ctrl-C leaves it there to cancel the jobs.
        process = subprocess.Popen(
            [f"/usr/sbin/{command[0]}", *command[1:]],
            env=environment,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    try:
        yield
    except TimeoutError:
        print(log.read_text(), file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait()


@contextmanager
def one_node(folder, cpus):
    """Gives the environment in which Slurm's commands reach it."""
    conf, srun = folder / "slurm.conf", folder / "bin/srun"
    # The plugin clears SLURM_CONF before it calls srun, which would then look for another cluster.
    srun.parent.mkdir()
    srun.write_text(f'#!/bin/sh\nSLURM_CONF={quote(str(conf))} exec /usr/bin/srun "$@"\n')
    srun.chmod(0o755)
    search_path = f"{srun.parent}:{os.environ['PATH']}"
    environment = os.environ | {"SLURM_CONF": str(conf), "PATH": search_path}

    def ask(*command):
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def cancel_jobs():
        ask("scancel", "--partition=main")
        _wait_until(lambda: not ask("squeue", "--noheader"), "the jobs to end")

    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = {"controller_port": a.getsockname()[1], "node_port": b.getsockname()[1]}
    folder.chmod(0o755)  # munge requires it
    for name in ("state", "spool"):
        (folder / name).mkdir()
    conf.write_text(SLURM_CONF.format(folder=folder, cpus=cpus, **ports))
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 would ask for systemd
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
    with ExitStack() as stack:
        stack.enter_context(_daemon(["munged", "--foreground", *munge], folder, environment))
        _wait_until((folder / "munge.socket").exists, "munged")
        stack.enter_context(_daemon(["slurmctld", "-D"], folder, environment))
        stack.enter_context(_daemon(["slurmd", "-D", "-N", "localhost"], folder, environment))
        _wait_until(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle\n", "the node")
        stack.callback(cancel_jobs)
        yield environment


def snakemake_command(cpus):
    command = [sys.executable, "-m", "snakemake", "--snakefile", REPOSITORY / "Snakefile"]
    command += ["--profile", REPOSITORY / "workflow/profiles/slurm", f"--max-threads={cpus}"]
    # This cluster keeps no accounts, and its few jobs are short.
    command += ["--slurm-status-command=squeue"]
    return [
        *command,
        "--slurm-init-seconds-before-status-checks=8",
        "--seconds-between-status-checks=8",
    ]


def main():
    cpus = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name, one_node(Path(name), cpus) as environment:
        status = subprocess.run(snakemake_command(cpus) + sys.argv[1:], env=environment).returncode
        columns = "Comment:55,State:12,NumCPUs:6,MinMemory:12,TimeLimit:12,tres-per-job"
        asked = ["--states=all", "--sort=i", f"--Format={columns}"]
        subprocess.run(["squeue", *asked], env=environment, check=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
