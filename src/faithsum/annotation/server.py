"""A CoreNLP server process that only its parent can use, and that terminates when the parent exits."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import requests

from faithsum.annotation.jars import fetch_corenlp_jars, find_java
from faithsum.annotation.settings import ServerSettings
from faithsum.errors import FaithsumError

# The shell forks a watchdog that blocks on standard input, and then execs Java. When the parent exits for any reason,
# the kernel closes that pipe. The watchdog then removes the temporary directory and kills its process group, which
# consists of itself and Java.
_WATCHDOG_SCRIPT = 'exec 3<&0; (read _ <&3; rm -rf "$2"; kill -9 0) & exec "$1" "@$2/arguments" </dev/null'
_STARTUP_TIMEOUT_SECONDS = 120
# Documents and credentials must not be sent to the HTTP proxy that clusters often configure.
NO_PROXY = {"http": "", "https": "", "all": ""}


class CoreNLPServer:
    """A local CoreNLP server. The constructor starts it and blocks until it is ready.

    Args:
        settings: The heap size and the request timeout.
        thread_count: The number of request threads, and of processors that Java may use.
        caseless: Whether the class path needs the caseless models.
        deterministic: Whether to make Java's identity hashes, and therefore OpenIE's output, deterministic.

    Attributes:
        url: The server's loopback URL.
        credentials: The username and password that requests need.
        process: The Java process.

    Raises:
        FaithsumError: If Java or the jars are unavailable, or the server does not start.
    """

    def __init__(
        self, settings: ServerSettings, thread_count: int, *, caseless: bool, deterministic: bool = True
    ) -> None:
        java, jars = find_java(), fetch_corenlp_jars(caseless=caseless)
        # The server listens on every interface, so it requires credentials. They are passed in a file that only
        # this user can read, because other users can read a command line.
        self.credentials = (secrets.token_hex(8), secrets.token_hex(24))
        port = _find_free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._temporary_directory = Path(tempfile.mkdtemp(prefix="faithsum-corenlp-"))
        arguments = [
            f"-Xmx{settings.heap_gigabytes}g",
            "-XX:+ExitOnOutOfMemoryError",
            # Java otherwise sizes its collector and compiler thread pools for the whole node.
            f"-XX:ActiveProcessorCount={thread_count}",
            "-XX:+UseParallelGC",
            "-XX:-UsePerfData",
            # OpenIE's triples follow the order of identity hashes, which otherwise vary from run to run.
            # CoreNLP's rule-based NER, which faithsum never requests, hangs while loading with this option.
            *("-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2") * deterministic,
            "-Dfile.encoding=UTF-8",
            f"-Djava.io.tmpdir={self._temporary_directory}",
            *("-cp", os.pathsep.join(map(str, jars))),
            "edu.stanford.nlp.pipeline.StanfordCoreNLPServer",
            *("-port", port, "-threads", thread_count, "-timeout", round(settings.timeout_seconds * 1000)),
            *("-username", self.credentials[0], "-password", self.credentials[1], "-quiet", "true"),
        ]
        (self._temporary_directory / "arguments").write_text("\n".join(f'"{argument}"' for argument in arguments))
        with (self._temporary_directory / "log").open("wb") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", _WATCHDOG_SCRIPT, "corenlp", java, self._temporary_directory],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._wait_until_ready()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                requests.get(f"{self.url}/ready", timeout=5, proxies=dict(NO_PROXY)).raise_for_status()
                return
            except requests.RequestException:
                time.sleep(0.1)
        last_lines = (self._temporary_directory / "log").read_text(errors="replace").splitlines()[-3:]
        self.stop_process()
        raise FaithsumError(f"The CoreNLP server did not start. Its log ends with: {' '.join(last_lines)}")

    def stop_process(self) -> None:
        """Terminate the server, and wait until its process exits."""
        assert self.process.stdin is not None
        self.process.stdin.close()
        self.process.wait()


def _find_free_port() -> int:
    with socket.socket() as temporary_socket:
        temporary_socket.bind(("127.0.0.1", 0))
        return temporary_socket.getsockname()[1]
