import signal
import sys

from assay_provider.process import Process

# Like Assay, it tidies up after one signal, and would end at a second.
CHILD = """
import signal, sys, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("started", flush=True)
signal.sigwait([signal.SIGTERM])
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
print("cancelling", file=sys.stderr, flush=True)
time.sleep(0.3)
sys.exit(2)
"""


def test_lines_come_as_they_are_written_and_only_one_signal_is_sent() -> None:
    process, lines = Process(), []

    def log(line: str) -> None:
        lines.append(line)
        process.stop()

    assert process.run([sys.executable, "-c", CHILD], {}, log) == 2
    assert lines == ["started", "cancelling"]


def test_a_stop_before_the_start_holds() -> None:
    process = Process()
    process.stop()
    assert process.run([sys.executable, "-c", "import time; time.sleep(60)"], {}, print) == -signal.SIGTERM
