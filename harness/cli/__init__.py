"""The command line. It imports a command's module, and so any library, only to run it."""

import gc
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module

from clusterboard.harness.cli.arguments import parse
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.terminal import note
from clusterboard.harness.workers.garbage import seldom_collected
from clusterboard.harness.workers.interrupts import stoppable


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    began = time.monotonic()
    # OpenBLAS's idle threads would otherwise spin, on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        with stoppable(), seldom_collected():
            args = parse(sys.argv[1:] if argv is None else list(argv))
            args.began = began
            command = import_module(f"clusterboard.harness.cli.{args.module}")
            return int(command.execute(args))
    except UserError as error:
        note(f"Error: {without_credentials(str(error))}")
        return 2
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept, and the same command resumes.")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    finally:
        gc.freeze()
