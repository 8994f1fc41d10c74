"""whisper.cpp from conda-forge on the trained tiny model, judged by its own log."""

import re

import pytest

from support.graphs import accounted_ns
from support.product import execute
from support.reports import runs_of

pytestmark = pytest.mark.conda


def test_transcript_is_the_same_and_runs_and_weights_equal_the_log(
    profiled, conda, installed, cache, tmp_path
):
    from support.real_models import write_whisper

    execute(
        installed("espeak-ng"),
        "-s",
        130,
        "-w",
        tmp_path / "speech.wav",
        "Good morning. The weather is nice today.",
        env={"LD_PRELOAD": ""},  # it hangs under ASan
        check=True,
    )
    command = [
        conda("whisper.cpp-1.8.3") / "bin/whisper-cli",
        "-m",
        write_whisper(tmp_path / "tiny.bin", cache),
    ]
    command += [
        "-f",
        tmp_path / "speech.wav",
        "-t",
        2,
        "--beam-size",
        1,
        "--best-of",
        1,
        "--audio-ctx",
        256,
        "--print-confidence",
    ]
    run = profiled(*command)
    assert "morning" in run.result.stdout and run.result.stdout == execute(*command).stdout

    dump, log = run.dump, run.result.stderr
    runs = {
        name: int(count) for name, count in re.findall(r"(\w+) time = .*? ms / +(\d+) runs", log)
    }
    # Encoding takes three graphs. Each attempt at decoding starts with a batch of three tokens.
    assert sum(g["runs"] for g in dump["graphs"] if g["batch"] == "single") == runs["decode"] > 3
    assert (
        sum(g["runs"] for g in dump["graphs"] if g["batch"] == "batch")
        == 3 * runs["encode"] + runs["batchd"] // 3
    )
    phases = [row["phase"] for row in runs_of(run.product, run.folder)]
    assert [phases.count(name) for name in ("encode", "prefill", "decode")] == [
        3 * runs["encode"],
        runs["batchd"] // 3,
        runs["decode"],
    ]
    (weights,) = (buffer for buffer in dump["buffers"] if buffer.get("use") == "weights")
    assert f"{weights['bytes'] / 1e6:.2f}" == re.search(r"CPU total size = +([\d.]+) MB", log)[1]
    assert all(0 < accounted_ns(graph) <= graph["time_ns"] for graph in dump["graphs"])
