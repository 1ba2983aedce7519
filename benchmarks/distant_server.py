"""300 runs to an `mlflow server` whose every answer is 30 ms late, beside version 0.1.0."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd

from benchmarks.processes import blobs_table, measure, scratch
from benchmarks.release import released_python
from benchmarks.sweeps import empty_store
from benchmarks.timing import Row
from clusterboard.harness.tracking.location import sqlite_at
from clusterboard.harness.tracking.server import HOST, serving

DELAY = 0.03
_SWEEP = ["algorithm=kmeans,kmedian", "scaler=standard,minmax,robust", "k=range(2,12)"]
_SWEEP += ["seed=range(0,5)"]


def rows() -> Iterator[Row]:
    with released_python() as release:
        yield race(release)


def race(release: Path) -> Row:
    (ours, asked), (theirs, theirs_asked) = map(_sweep, (Path(sys.executable), release))
    remark = f"{asked:,} requests against {theirs_asked:,}; the server shares the cores"
    return Row("300 runs to a server 30 ms away", ours, "version 0.1.0", theirs, 3, remark)


def _sweep(python: Path) -> tuple[float, int]:
    """The seconds and the number of requests. Each side has a new server, and compiled kernels."""
    with scratch() as folder:
        blobs_table(500).to_csv(folder / "data.csv", index=False)
        command = ["run", "data.csv", *_SWEEP]
        measure("clusterboard", [*command, "seed=0"], folder, python)
        empty_store(database := folder / "server/mlflow.db")
        with serving(sqlite_at(database), None) as served, delayed(served[0]) as (proxy, paths):
            usage = measure("clusterboard", [*command, "--tracking-uri", proxy], folder, python)
        assert list(pd.read_csv(folder / "results/data/runs.csv")["status"]) == ["ok"] * 300
    return usage.seconds, len(paths)


@contextmanager
def delayed(server: str) -> Iterator[tuple[str, list[str]]]:
    """The address of a proxy, and the list of what it is asked."""
    paths: list[str] = []

    class Relay(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def relay(self) -> None:
            paths.append(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            time.sleep(DELAY)
            with closing(HTTPConnection(server.removeprefix("http://"))) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                answer = upstream.getresponse()
                content = answer.read()
            self.send_response_only(answer.status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = relay

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 128

    with Proxy((HOST, 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{proxy.server_port}", paths
        proxy.shutdown()
