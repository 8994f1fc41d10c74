"""Each run's tokens, sequences and phase, judged by llama.cpp's own counts."""

import re
from collections import Counter

import pytest

from support.mock_gpu import mock_environment
from support.reports import runs_of

pytestmark = pytest.mark.conda


def work_of(run):
    """How many runs there are of each phase, number of tokens and number of sequences."""
    rows = runs_of(run.product, run.folder)
    return Counter((row["phase"], row["tokens"], row["sequences"]) for row in rows)


@pytest.mark.parametrize("gpus", [0, 2])
@pytest.mark.parametrize("options", ["-fa on", "-fa off", "-fa on -kvu", "-fa off -kvu"])
def test_one_token_for_each_of_four_sequences_is_decoding(
    product, profiled, llama_bin, tiny_model, options, gpus
):
    words = f"-t 1 -c 2048 -npp 16 -ntg 8 -npl 4 -ngl 99 {options}".split()
    env = mock_environment(product, gpus=gpus, us=1) if gpus else {}
    run = profiled(llama_bin / "llama-batched-bench", "-m", tiny_model, *words, env=env)
    # The first run is its warm-up.
    assert work_of(run) == {("prefill", 16, 1): 1, ("prefill", 64, 4): 1, ("decode", 4, 4): 8}


def test_four_tokens_of_one_sequence_are_a_prefill(profiled, llama_bin, tiny_model):
    words = ["-t", 1, "-p", 16, "-n", 0, "-ub", 4, "-r", 1, "--no-warmup"]
    run = profiled(llama_bin / "llama-bench", "-m", tiny_model, *words)
    assert work_of(run) == {("prefill", 4, 1): 4}


def test_logits_for_every_token_of_one_sequence_are_a_prefill(
    profiled, llama_bin, tiny_model, tmp_path
):
    (tmp_path / "text").write_text("hello there. " * 100)
    words = ["-t", 1, "-c", 32, "-b", 32, "-ub", 4, "--chunks", 2, "--no-warmup"]
    run = profiled(
        llama_bin / "llama-perplexity", "-m", tiny_model, "-f", tmp_path / "text", *words
    )
    assert work_of(run) == {("prefill", 4, 1): 16}


def test_shifts_of_the_cache_are_not_decoding(profiled, llama_bin, tiny_model):
    words = [
        "-t",
        "1",
        "-p",
        "hello",
        "-no-cnv",
        "--ignore-eos",
        "--no-warmup",
        "-n",
        "400",
        "-c",
        "256",
        "--context-shift",
    ]
    run = profiled(llama_bin / "llama-completion", "-m", tiny_model, *words)
    work = work_of(run)
    assert work["decode", 1, 1] == int(re.search(r" eval time .* (\d+) runs", run.result.stderr)[1])
    assert work["shift", "", ""] == 2
    assert {row["kv_length"] for row in runs_of(run.product, run.folder, "--phase", "decode")} == {
        256
    }
