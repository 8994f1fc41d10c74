"""Each device's timeline, judged by the mock GPU's own account and by llama-bench's time."""

import json

import pytest

from support.marks import judges_times
from support.mock_gpu import accounts, build_rpc, mock_environment, rpc_serving
from support.product import daemon_with, execute
from support.reports import changes, devices, diff_of, findings, metric, phase, slices_by_track

pytestmark = [pytest.mark.conda, judges_times]
DECODE, PREFILL = "-p 0 -n 12", "-p 256 -ub 32 -n 0"
# Nodes this long keep a late wake-up on a busy machine small beside a split.
NODE_US = 400


def near(value):
    return pytest.approx(value, rel=0.1)


def wall_ns(run):
    return json.loads(run.result.stdout)["avg_ns"]


def check_busy_times(run):
    report = run.report
    for name, account in accounts(run.result.stderr).items():
        device = devices(report)[name]
        assert device["busy_ns"] == near(account["compute_ns"] + account["upload_ns"]), name
        assert device["busy_ns"] == device["compute_ns"] + device["transfer_ns"] <= wall_ns(run)
    (only,) = report["phases"]
    assert 0.9 * wall_ns(run) < only["time_ns"] <= wall_ns(run)
    assert 90 < sum(op["share"] for op in only["ops"]) < 100.1


@pytest.mark.parametrize("work", [DECODE, PREFILL])
@pytest.mark.parametrize("gpus", [1, 2, 3])
def test_each_device_is_as_busy_as_its_account_says(product, llama_bench, gpus, work):
    run = llama_bench(work, mock_environment(product, gpus=gpus, slow0=2, us=NODE_US))
    check_busy_times(run)
    assert len(run.dump["graphs"]) == 1 and findings(run.report, "fallback") == []
    bottlenecks = [name for name, one in devices(run.report).items() if one.get("bottleneck")]
    assert bottlenecks == ["GPU0"] * (gpus > 1)


@pytest.mark.parametrize(("shares", "slowest"), [("5/2", "GPU0"), ("1/5", "GPU1")])
def test_full_pipeline_names_its_bottleneck_and_invents_nothing(
    product, llama_bench, shares, slowest
):
    env = mock_environment(product, gpus=2, us=NODE_US) | {"LLAMA_GRAPH_REUSE_DISABLE": 1}
    run = llama_bench(f"-p 512 -ub 32 -n 0 -ts {shares}", env)
    own, theirs = devices(run.report), accounts(run.result.stderr)
    assert sum(account["compute_ns"] for account in theirs.values()) > 1.1 * wall_ns(run)
    assert own[slowest]["bottleneck"] and own[slowest]["busy_ns"] == near(
        theirs[slowest]["compute_ns"]
    )
    for name, account in theirs.items():
        timed_part = 1 - own[name]["untimed_splits"] / account["graphs"]
        assert timed_part > 0.5 and own[name]["busy_ns"] == near(timed_part * account["compute_ns"])
    assert phase(run.report, "prefill")["time_ns"] <= wall_ns(run)


@pytest.mark.parametrize("profile", [None, "extends: serialized"])
def test_queued_uploads_are_transfers_and_not_the_products(
    product, llama_bench, experts_model, profile
):
    env = mock_environment(product, upload_us=8000, us=NODE_US)
    run = llama_bench("-ncmoe 4 -p 128 -ub 64 -n 0", env, model=experts_model, profile=profile)
    device, account = devices(run.report)["GPU0"], accounts(run.result.stderr)["GPU0"]
    assert device["transfer_ns"] == near(account["upload_ns"])
    # A serialized node's time includes its launch and its wait.
    assert device["compute_ns"] == pytest.approx(account["compute_ns"], rel=0.3 if profile else 0.1)
    assert device["copied_bytes"] == near(account["uploaded_bytes"])
    first = run.report["findings"][0]
    assert first["kind"] == "repeated_upload" and "--cpu-moe" in first["advice"]
    assert not any("-ngl" in finding["advice"] for finding in run.report["findings"])


def test_blocking_uploads_are_transfers(product, llama_bench):
    run = llama_bench("-ngl 0 -p 128 -ub 64 -n 0", mock_environment(product, upload_us=10000))
    account = accounts(run.result.stderr)["GPU0"]
    assert devices(run.report)["GPU0"]["transfer_ns"] == near(account["upload_ns"])
    assert "-ngl" in findings(run.report, "repeated_upload")[0]["advice"]


@pytest.mark.parametrize("work", [DECODE, f"{DECODE} -ngl 3", PREFILL])
def test_server_over_rpc_is_as_busy_as_its_account_says(
    product, cache, llama_bench, llama_ggml, work
):
    backend, server = build_rpc(cache / "rpc-9222", *llama_ggml)
    with rpc_serving(server, mock_environment(product, us=2 * NODE_US)) as (address, finish):
        run = llama_bench(f"{work} -rpc {address}", {"GGML_BACKEND_PATH": backend})
        account = finish()
    (device,) = (one for name, one in devices(run.report).items() if name.startswith("RPC"))
    assert (device["compute_ns"], device["untimed_splits"]) == (near(account["compute_ns"]), 0)
    assert device["transfer_ns"] < device["compute_ns"] / 10
    assert run.report["phases"][0]["time_ns"] == near(wall_ns(run))
    assert sum(one["name"].startswith("RPC") for one in run.dump["devices"]) == 1


def test_trace_has_a_track_for_each_device(product, llama_bench):
    run = llama_bench(PREFILL, mock_environment(product, gpus=2, slow0=3, us=NODE_US))
    tracks = slices_by_track(json.loads(run.text("-f", "trace")))
    for name, account in accounts(run.result.stderr).items():
        assert sum(one["dur"] for one in tracks[name]) * 1000 == near(account["compute_ns"])


def test_metrics_have_each_devices_busy_time(product, llama_bin, tiny_model, tmp_path):
    with daemon_with(product, tmp_path, "version: 1", "--metrics", tmp_path / "m.prom") as daemon:
        env = product.preload(daemon.socket) | mock_environment(product, gpus=2, us=NODE_US)
        command = [llama_bin / "llama-bench", "-m", tiny_model, "-t", 1, "-r", 1, *DECODE.split()]
        log = execute(*command, env=env, check=True).stderr
    for name, account in accounts(log).items():
        series = f'device_busy_seconds_total{{program="llama-bench",device="{name}"'
        assert metric((tmp_path / "m.prom").read_text(), series) * 1e9 == near(
            account["compute_ns"]
        )


def test_diff_names_the_device_that_has_changed(product, llama_bench):
    before, after = (
        llama_bench("-p 0 -n 24", mock_environment(product, gpus=2, slow0=slow)) for slow in (1, 4)
    )
    found = changes(diff_of(product, before.folder, after.folder), "slower")
    assert (found[0]["extent"], found[0]["device"]) == ("device", "GPU0")
    assert "GPU0" in found[0]["message"] and "GPU1" not in str(found)


@pytest.mark.parametrize(
    ("placement", "wanted", "unwanted"),
    [
        ("-ot ffn_up=CPU", "-ot", "-ngl"),
        ("-ncmoe 4", "--cpu-moe", "-ngl"),
        ("-ngl 2", "-ngl", "-ot"),
    ],
)
def test_advice_fits_the_reason_why_weights_are_on_the_cpu(
    product, llama_bench, tiny_model, experts_model, placement, wanted, unwanted
):
    model = experts_model if "moe" in placement else tiny_model
    run = llama_bench(f"-p 0 -n 4 {placement}", mock_environment(product), model=model)
    (finding,) = findings(run.report, "fallback")
    assert wanted in finding["advice"] and unwanted not in finding["advice"]


def test_op_that_is_refused_for_its_size_is_told_the_size(product, llama_bench):
    env = mock_environment(product, refuse="SOFT_MAX", if_wider=256, us=20)
    report = llama_bench("-fa 0 -p 0 -d 250 -n 12", env).report
    for kind in ("fallback", "placement_changed"):
        (finding,) = findings(report, kind)
        assert "SOFT_MAX" in finding["message"] and "size" in finding["advice"]
        assert "input is 512x1x6, where 256x1x6 of the same types ran on GPU0" in finding["message"]


def test_op_that_is_refused_for_its_type_is_told_to_try_another(product, llama_bench):
    env = mock_environment(product, refuse="FLASH_ATTN_EXT", if_type="f16", us=20)
    (finding,) = findings(llama_bench("-fa 1 -p 8 -n 0", env).report, "fallback")
    assert "unsupported by GPU0" in finding["message"] and "another type" in finding["advice"]
