"""Long-running ggml programs from conda-forge, each on a loopback port of its own."""

import hashlib
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.graphs import device_name, work_done
from support.gtap import records
from support.loopback import ask, free_port, serving
from support.product import Daemon, execute, read_json
from support.reports import findings, phase, report_of

pytestmark = pytest.mark.conda


def own_memory(process):
    return 1024 * int(
        re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    )


def test_busy_llama_server_loses_nothing_and_memory_levels_off(
    product, daemon, llama_bin, tmp_path
):
    from support.random_llama import Shape, write_model

    model = write_model(
        tmp_path / "small.gguf",
        Shape(layers=2, width=64, hidden=128, heads=2, kv_heads=2, vocabulary=512),
    )
    port, lengths = free_port(), random.Random(1)
    command = [
        llama_bin / "llama-server",
        "-m",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-np",
        4,
        "-t",
        1,
        "-c",
        1024,
    ]
    command += ["--metrics", "--no-warmup", "--cache-ram", 0]
    requests = [
        {
            "prompt": [lengths.randrange(259, 512) for _ in range(lengths.randrange(1, 80))],
            "n_predict": lengths.randrange(1, 8),
            "cache_prompt": False,
            "logit_bias": [[token, False] for token in range(259)],
        }
        for _ in range(2000)
    ]
    memory = []
    with (
        serving(
            command, product.preload(daemon.socket), tmp_path / "log", port, "/health"
        ) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        for half in (requests[:1000], requests[1000:]):
            list(pool.map(lambda body: ask(port, "/completion", body), half))
            memory.append((own_memory(server), own_memory(daemon.process)))
        decodes = int(re.search(r"\nllamacpp:n_decode_total (\d+)", ask(port, "/metrics"))[1])
    daemon.stop()

    dump = read_json(product, daemon.output)
    assert (dump["lost"], dump["warnings"]) == (0, []) and len(dump["graphs"]) < 20
    # The server also decodes once at its start, and may cut a mixed batch into several runs.
    assert work_done(dump) >= decodes > 2000
    if not product.is_sanitized:  # ASan holds on to freed memory
        assert all(after - before < 2 << 20 for before, after in zip(*memory, strict=True)), memory


def test_healthy_llama_server_sets_off_no_trigger_and_its_key_is_in_no_file(
    product, llama_bin, tiny_model, tmp_path
):
    port, lengths, key = free_port(), random.Random(2), "key-that-must-stay-secret"
    command = [llama_bin / "llama-server", "-m", tiny_model, "--host", "127.0.0.1", "--port", port]
    command += ["-np", 2, "-t", 1, "-c", 1024, "--api-key", key]
    with Daemon(product, tmp_path, "--config", "flight") as daemon:
        env = product.preload(daemon.socket)
        with serving(command, env, tmp_path / "log", port, "/health") as server:
            for _ in range(40):
                prompt = [lengths.randrange(259, 512) for _ in range(lengths.randrange(1, 200))]
                body = {"prompt": prompt, "n_predict": 8, "ignore_eos": True}
                body["logit_bias"] = [[token, False] for token in range(259)]
                ask(port, "/completion", body, {"Authorization": f"Bearer {key}"})
            daemon.ask("snapshot", server.pid)
    (snapshot,) = daemon.output.glob("*/*.gtap")
    dump = product.read(snapshot)
    assert "asked for" in dump["reason"] and work_done(dump) >= 40 * 8
    files = [file.read_text() for file in daemon.output.glob("*/*/*")]
    assert files and repr([files, dump, list(records(snapshot))]).count(key) == 0


def test_ollama_shows_its_cpu_nodes(product, daemon, conda, tiny_model, tmp_path):
    ollama, port = conda("ollama-0.24.0") / "bin/ollama", free_port()
    env = {
        "HOME": tmp_path,
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": 1,
        "OLLAMA_NEW_ENGINE": 1,
    }
    (tmp_path / "Modelfile").write_text(f"FROM {tiny_model}\n")
    request = {
        "model": "tiny",
        "prompt": "hello there",
        "raw": True,
        "stream": False,
        "logprobs": True,
        "keep_alive": 0,
    }
    request["options"] = {"num_predict": 12, "temperature": 0, "num_thread": 2, "num_ctx": 256}
    answers = []
    for preload in ({}, product.preload(daemon.socket)):
        with serving([ollama, "serve"], env | preload, tmp_path / "log", port, "/"):
            execute(ollama, "create", "tiny", "-f", tmp_path / "Modelfile", env=env, check=True)
            answers.append(json.loads(ask(port, "/api/generate", request)))
    daemon.stop()

    assert answers[0]["logprobs"] == answers[1]["logprobs"] != []
    dump = read_json(product, daemon.output)
    decode = max(dump["graphs"], key=lambda graph: graph["runs"])
    # The first token comes with the prompt, and ollama starts a batch before it knows the end.
    assert (
        answers[1]["eval_count"] - 1 <= decode["runs"] <= answers[1]["eval_count"] + 1
        and dump["lost"] == 0
    )
    report = report_of(product, daemon.output)
    assert phase(report, "decode")["tokens"] == decode["runs"]
    assert phase(report, "prefill")["tokens"] == answers[1]["prompt_eval_count"]
    digest = hashlib.sha256(tiny_model.read_bytes()).hexdigest()
    assert report["identity"]["models"] == [f"sha256-{digest}"]
    assert report["identity"]["cpu_library"].startswith("libggml-cpu-")
    assert not findings(report, "narrow_vectors")
    products = [node for node in decode["nodes"] if node["op"] == "MUL_MAT"]
    assert len(products) >= 6 * 7 + 1
    assert {(device_name(dump, node), node["timing"], node["threads"]) for node in products} == {
        ("CPU", "hook", 2)
    }
