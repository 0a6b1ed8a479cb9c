"""A real Slurm on loopback: a controller, and two nodes with one CPU and two pretend GPUs each.

It needs root, and `apt-get install --no-install-recommends slurmctld slurmd slurm-client munge`.
It has no accounting database, and enforces no memory limit.
"""

import os
import re
import shutil
import socket
import stat
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

ACCOUNT = "lab"
NODES = ("n1", "n2")
CONFIGURATION = """
ClusterName=local
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MessageTimeout=60
SlurmUser=root
AuthInfo=socket={state}/munge.sock
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/spool-%n
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
EnforcePartLimits=ALL
ReturnToService=2
MinJobAge=7200
KillWait=5
GresTypes=gpu
NodeName=DEFAULT CPUs=1 RealMemory=32000 Gres=gpu:a100:2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]}
PartitionName=DEFAULT Nodes=ALL DefMemPerCPU=500 MaxTime=24:00:00 State=UP
PartitionName=other Default=YES
PartitionName=cpu
PartitionName=gpu
"""


class Slurm:
    def __init__(self, state):
        self.state = state
        self.env = {
            "SLURM_CONF": f"{state}/slurm.conf",
            "PATH": f"{state}/bin:{os.environ['PATH']}:/usr/sbin",
        }

    def ask(self, *command):
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True)
        return done.stdout.strip()

    def jobs(self):
        lines = self.ask("scontrol", "--oneliner", "show", "job").splitlines()
        return [dict(re.findall(r"(?:^| )(\w+)=(\S*)", line)) for line in lines if line.startswith("JobId")]

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline:
                logs = (f"{log.name}:\n{log.read_text()[-2000:]}" for log in self.state.glob("*.log"))
                raise TimeoutError("\n".join([f"Waited in vain for {what}.", *logs]))
            time.sleep(0.2)

    @contextmanager
    def daemon(self, *command):
        with (self.state / f"{command[0]}.log").open("a") as log:
            process = subprocess.Popen(
                command, env=os.environ | self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def local_slurm():
    # The daemons listen on whatever the host's name resolves to.
    assert socket.gethostbyname(socket.gethostname()).startswith("127."), "the host name must be loopback's"
    assert os.geteuid() == 0 and shutil.which("sbatch"), __doc__
    with ExitStack() as stack:
        state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        _configure(state)
        slurm = Slurm(state)
        munge = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={state}/munge.{suffix}" for option, suffix in munge.items()]
        stack.enter_context(slurm.daemon("munged", "--foreground", "--force", *options))
        slurm.wait_until((state / "munge.sock").exists, "munge")
        stack.enter_context(slurm.daemon("slurmctld", "-D", "-c"))
        slurm.wait_until(lambda: "is UP" in slurm.ask("scontrol", "ping"), "the controller")
        for node in NODES:
            stack.enter_context(slurm.daemon("slurmd", "-D", "-c", "-N", node))
        idle = ("sinfo", "--noheader", "--partition=gpu", "--states=idle", "--responding", "--format=%D")
        slurm.wait_until(lambda: slurm.ask(*idle) == str(len(NODES)), "the nodes")
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--user=root")
            slurm.wait_until(lambda: not slurm.ask("squeue", "--noheader"), "the last jobs to end")


def _configure(state):
    state.chmod(0o755)
    for name in ("bin", "controller"):
        (state / name).mkdir()
    (state / "munge.key").touch(0o600)
    (state / "munge.key").write_bytes(os.urandom(128))
    # Copies of /dev/null. Plain files would be scheduled too, but leave CUDA_VISIBLE_DEVICES unset.
    for number in (0, 1):
        os.mknod(state / f"gpu{number}", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    (state / "gres.conf").write_text(f"Name=gpu Type=a100 File={state}/gpu[0-1]\n")
    host = socket.gethostname().partition(".")[0]
    (state / "slurm.conf").write_text(CONFIGURATION.format(host=host, state=state, ports=_free_ports(3)))
    scripts = {
        # Snakemake drops SLURM_CONF before it calls srun.
        "srun": f'SLURM_CONF={state}/slurm.conf exec {shutil.which("srun")} "$@"',
        # In place of the accounting database, which the executor asks whether an account exists.
        "sacctmgr": f"echo {ACCOUNT}",
    }
    for name, line in scripts.items():
        (state / "bin" / name).write_text(f"#!/bin/sh\n{line}\n")
        (state / "bin" / name).chmod(0o755)


def _free_ports(count):
    """Below the ephemeral range, where no client's own port can take one before its daemon starts."""
    ports = []
    for port in range(16817, 17817):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if len(ports := [*ports, port]) == count:
            return ports
    raise OSError("no free ports")
