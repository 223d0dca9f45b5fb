"""Nothing is dropped in silence, at exit or after a fork."""

import subprocess
import sys

from conftest import logged

OPENING = """
import multiprocessing, os, sys
from handoff_ledger import open_ledger
def note(ledger, claim):
    ledger.run(sys.argv[1]).agent("lead").finding(claim=claim, provenance="observed")
"""


def script(text, *args):
    command = [
        sys.executable,
        "-W",
        "error::ResourceWarning",
        "-W",
        "ignore::DeprecationWarning",
        "-c",
        OPENING + text,
        *args,
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_each_process_logs_its_own_events_once_however_it_ends(served, run_id):
    ended = script(
        """
# A name must be looked up, which at exit no executor will do.
ledger = open_ledger(sys.argv[2].replace("127.0.0.1", "localhost"))
ledger.start_run(run=sys.argv[1], objective="Go")
note(ledger, "before the fork")
for end in (os._exit, sys.exit):
    if os.fork() == 0:
        note(ledger, end.__name__)
        end(0)
    os.wait()

def with_its_own(claim):
    note(open_ledger(), claim)

forking = multiprocessing.get_context("fork")
with forking.Pool(1) as pool:
    pool.map(with_its_own, ["in a pool"])
process = forking.Process(target=with_its_own, args=["in a process"])
process.start()
process.join()
ledger.flush()
note(ledger, "at exit")
""",
        run_id,
        served.urls[0],
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    expected = ["before the fork", "_exit", "exit", "in a pool", "in a process", "at exit"]
    assert [it.claim for it in logged(run_id).findings] == expected


def test_what_cannot_be_logged_at_exit_is_reported(network, run_id):
    def hang_up(_path, body):
        network.targets.clear()
        return body

    network.alter = hang_up
    ended = script('note(open_ledger(sys.argv[2], timeout_ms=100), "lost")', run_id, network.url)
    assert f"1 event may not have been logged: cannot reach the gateway at {network.url}" in ended.stderr
