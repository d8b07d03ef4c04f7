import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.sweeps import rows, write_shapes, write_strategy

SWEEP = "sweep dynamic_quant --shapes shapes.txt --strategy mine.py:tile"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def running(line):
    command = [sys.executable, "-m", "aicore_emu", *line.split()]
    with psutil.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as made:
        yield made


def test_serial_processes_and_dask_write_the_same_though_workers_die(cli, tmp_path, cluster):
    write_shapes(60, length=1004)
    Path("beside_mine.py").write_text("LOAD = 1\n")
    body = f"""
        tiling = tiling.replace(multiRowNumHeadCore=beside_mine.LOAD)
        if params.rows == 30 and os.path.exists({str(tmp_path / "armed")!r}):
            with open({str(tmp_path / "armed")!r}, "w") as note:
                note.write(__file__ + "\\n" + beside_mine.__file__)
            os.replace(note.name, {str(tmp_path / "died")!r})
            os.kill(os.getpid(), 9)
    """
    write_strategy(body, top="import beside_mine")
    assert cli(f"{SWEEP} --out serial.jsonl --jobs 1").status == 0
    assert [row["params"]["shape"][0] for row in rows("serial.jsonl")] == list(range(1, 61))

    for workers in ("--jobs 2", f"--scheduler {cluster.scheduler_address}"):
        Path("armed").touch()
        outcome = cli(f"{SWEEP} --out out.jsonl {workers}")
        assert outcome.status == 0, outcome.err
        assert not Path("armed").exists()
        assert Path("out.jsonl").read_bytes() == Path("serial.jsonl").read_bytes()
    # The Dask worker ran its own copies.
    assert not any(file.startswith(str(tmp_path)) for file in Path("died").read_text().split("\n"))

    Path("beside_mine.py").write_text("LOAD = 2  # and the cluster must not keep the old one\n")
    outcome = cli(f"regress out.jsonl --scheduler {cluster.scheduler_address} --json")
    assert (outcome.status, outcome.json["failed"]) == (1, 60)


def test_a_scheduler_that_does_not_answer_is_a_refusal(cli):
    dask = pytest.importorskip("dask")
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = cli(f"sweep dynamic_quant --shape 4,4 --out out.jsonl --scheduler {address}")
    assert "cannot reach a Dask scheduler" in outcome.refusal
    assert not list(Path().iterdir())


def test_a_case_that_always_kills_its_worker_becomes_a_row(cli):
    write_shapes(5)
    write_strategy("if params.rows == 3: os._exit(1)")
    assert cli(f"{SWEEP} --depth tiling --out out.jsonl --jobs 2").status == 1
    assert [row["ok"] for row in rows()] == [True, True, False, True, True]
    assert rows()[2]["crashed"]


def test_a_worker_that_dies_in_the_middle_of_its_answer_is_replaced(cli):
    write_shapes(5)
    top = """
from multiprocessing.connection import Connection
def send_half(pipe, message):
    os.write(pipe.fileno(), message[: len(message) // 2])
    os.rename("armed", "died")
    os._exit(1)
"""
    arm = "if params.rows == 3 and os.path.exists('armed'): Connection._send = send_half"
    write_strategy(arm, top=top)
    Path("armed").touch()
    assert cli(f"{SWEEP} --depth tiling --out out.jsonl --jobs 2").status == 0
    assert [row["ok"] for row in rows()] == [True] * 5
    assert Path("died").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_worker_and_goes_on(cli, how):
    write_shapes(40)
    write_strategy("""
        while params.rows > 20 and os.path.exists("hold"):
            time.sleep(0.05)
        print(params.rows, file=open("calls", "a"))
    """)
    Path("hold").touch()
    Path("out.jsonl").write_text("the old one")
    line, journal = f"{SWEEP} --depth tiling --out out.jsonl", Path("out.jsonl.partial")
    with running(f"{line} --jobs 2") as sweep:
        try:
            wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 5)
            assert "another sweep is writing" in cli(line).refusal
            workers = sweep.children()
            (os.killpg if how == signal.SIGINT else os.kill)(sweep.pid, how)
            assert sweep.wait(60) == (130 if how == signal.SIGINT else -9)
            wait_until(lambda: all(map(has_ended, workers)))
        finally:
            Path("hold").unlink()
    assert Path("out.jsonl").read_text() == "the old one"

    kept = journal.read_text().count("\n") - 1
    with journal.open("a") as stream:
        stream.write('{"format":1,"op":"dyn')
    Path("calls").unlink()
    assert cli(line, "--jobs", 1, "--json").json["resumed"] == kept >= 5
    calls = Path("calls").read_text().split()
    assert calls[:-32] == [str(n) for n in range(kept + 1, 41)]  # then a sample is asked again
    cli(f"{SWEEP} --depth tiling --out whole.jsonl --jobs 1")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert not journal.exists()


def test_rows_of_an_edited_strategy_are_not_resumed(cli):
    write_shapes(9)
    line = f"{SWEEP} --depth tiling --out out.jsonl --jobs 1 --json"
    write_strategy("if params.rows == 8: raise KeyboardInterrupt")
    assert cli(line).status == 130
    assert Path("out.jsonl.partial").read_text().count("\n") > 1
    write_strategy("tiling = tiling.replace(unused=7)")
    assert cli(line).json["resumed"] == 0
    assert [row["fields"]["unused"] for row in rows()] == [7] * 9


def test_a_cluster_is_sent_cpp_headers_and_suppressions(cli, cluster):
    examples = Path(__file__).parents[2] / "examples"
    for name in "add.py", "add_cpp.py":
        Path(name).write_text((examples / name).read_text())
    Path("body.h").write_text((examples / "add.cpp").read_text())
    Path("add.cpp").write_text('#include "body.h"\n')
    Path("tail.supp").write_text("output-unwritten:buffer=z\n")
    sweep = "sweep add_cpp.py --shape 1000 --set totalLength=992 --suppressions tail.supp --json"
    report = cli(f"{sweep} --out rows.jsonl --scheduler {cluster.scheduler_address}").json
    assert (report["ok"], report["silenced"]) == (True, {"output-unwritten:buffer=z": 1})


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_forked_workers_are_replaced_and_end_with_their_parent(cli, how):
    write_shapes(120_000)  # so that it is far from its end when it is stopped
    line = "sweep dynamic_quant --shapes shapes.txt --depth tiling --out out.jsonl --jobs 2"
    journal = Path("out.jsonl.partial")
    with running(line) as sweep:
        wait_until(lambda: journal.exists() and journal.stat().st_size > 1000)
        first = sweep.children()
        assert [worker.cmdline() for worker in first] == [sweep.cmdline()] * 2
        first[0].kill()
        wait_until(lambda: set(sweep.children()) - set(first))
        workers, size = sweep.children(), journal.stat().st_size
        wait_until(lambda: journal.stat().st_size > size)
        (os.killpg if how == signal.SIGINT else os.kill)(sweep.pid, how)
        assert sweep.wait(60) == (130 if how == signal.SIGINT else -9)
        wait_until(lambda: all(map(has_ended, workers)))
    kept = [json.loads(text) for text in journal.read_text().split("\n")[1:-1]]
    assert [row["params"]["shape"][0] for row in kept if row["ok"]] == [*range(1, len(kept) + 1)]
