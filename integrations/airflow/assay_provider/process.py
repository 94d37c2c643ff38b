"""Runs the assay command so that it always gets the chance to cancel its queries."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial

PR_SET_PDEATHSIG = 1
SECONDS_TO_CANCEL = 30


class Process:
    """One run of a command."""

    def __init__(self) -> None:
        self.stopped = False
        self._child: subprocess.Popen[str] | None = None
        self._signalled = False

    def stop(self) -> None:
        """Ask it to end. This may be called from a signal handler, and before it has started."""
        self.stopped = True
        if self._child and not self._signalled:  # a second signal would end Assay before its queries are cancelled
            self._signalled = True
            self._child.terminate()

    def run(self, command: Sequence[str], environment: Mapping[str, str], log: Callable[[str], None]) -> int:
        """Log its output line by line, and return its exit status."""
        # Linux sends the signal for a task that is killed outright, as for lack of memory.
        end_with_task = partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, signal.SIGTERM) if sys.platform == "linux" else None
        with subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # a signal to the task's group would be that second one
            preexec_fn=end_with_task,  # noqa: PLW1509  # one C call, which takes no lock
        ) as child:
            try:
                self._child = child
                if self.stopped:
                    self.stop()
                for line in child.stdout or ():
                    log(line.rstrip())
                return child.wait()
            except BaseException:  # such as the task's timeout
                self.stop()
                try:
                    child.communicate(timeout=SECONDS_TO_CANCEL)
                finally:
                    child.kill()
                raise
