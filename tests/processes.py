"""A server in a process of its own, on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import requests


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, address, **options):
    """Gives the process once `address` answers, and ends it with all that it started."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        for _ in range(1500):
            assert process.poll() is None
            with suppress(requests.ConnectionError):
                requests.get(address, timeout=120)
                break
            time.sleep(0.2)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
