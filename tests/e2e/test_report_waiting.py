"""Threads that wait, devices that are starved, and how far a capture can be trusted."""

import os
import re

import pytest

from support.marks import judges_times
from support.product import daemon_with, go_on, paused
from support.reports import findings, phase, report_of
from support.witnesses import pocl_tracing, read_pocl_trace

pytestmark = judges_times
CPUS = sorted(os.sched_getaffinity(0))[:2]
ON_FEW_CPUS = ["taskset", "-c", ",".join(map(str, CPUS))]


def test_eight_threads_on_two_cpus_are_found(profiled, ggml_host):
    run = profiled(*ON_FEW_CPUS, ggml_host, "threads=8", "rounds=3")
    (finding,) = run.report["findings"]
    evidence, nodes = finding["evidence"], run.graph["nodes"]
    assert (finding["kind"], evidence["threads"]) == ("oversubscribed", 8)
    assert evidence["allowed_cpus"] == len(CPUS)
    assert evidence["wait_ns"] == sum(node.get("wait_ns", 0) for node in nodes) > 0
    assert f"oversubscribed: {finding['message']}\n" in run.result.stderr


def test_one_thread_for_each_cpu_is_no_finding(profiled, ggml_host):
    report = profiled(*ON_FEW_CPUS, ggml_host, f"threads={len(CPUS)}").report
    (pool,) = report["threads"]
    assert pool["threads"] == pool["allowed_cpus"] == len(CPUS)
    assert findings(report, "oversubscribed") == [] or pool["cpu_quota"] < len(CPUS)


def test_lines_about_threads_are_grouped_by_phase(profiled, ggml_host):
    run = profiled(ggml_host, "threads=2", "tokens=0", "rounds=8")
    text = run.product.graphtap("report", run.folder, "--all").stdout
    phases = re.findall(r"(prefill|decode): .* threads?\b", text[text.index("\n  threads ") :])
    assert phases == sorted(phases, reverse=True)
    assert min(phases.count("prefill"), phases.count("decode")) > 1


def test_quota_of_a_control_group_limits_the_usable_cpus(profiled, ggml_host, unshare):
    files = "echo 50000 100000 >cpu.max; echo 50000 >cpu.cfs_quota_us"
    files += "; echo 100000 >cpu.cfs_period_us"
    script = (
        "mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/cpu &&"
        f' for folder in /sys/fs/cgroup /sys/fs/cgroup/cpu; do cd $folder; {files}; done && "$@"'
    )
    run = profiled(*unshare, "sh", "-c", script, "sh", ggml_host, "threads=2", "pace=10000")
    (finding,) = findings(run.report, "oversubscribed")
    assert (finding["evidence"]["usable_cpus"], finding["evidence"]["cpu_quota"]) == (1, 0.5)


@pytest.mark.skipif(len(CPUS) < 2, reason="it takes two CPUs")
@pytest.mark.parametrize(("tasks", "is_serial"), [(1, True), (2, False)])
def test_op_on_one_thread_is_found(profiled, ggml_host, tasks, is_serial):
    report = profiled(ggml_host, "threads=2", "spin=30000", f"tasks={tasks}").report
    found = [
        f["evidence"]["slowest_serial"]["node"]["name"] for f in findings(report, "serial_nodes")
    ]
    assert found == ["spin"] * is_serial


@pytest.mark.skipif(len(CPUS) < 2, reason="it takes two CPUs")
def test_thread_that_has_far_more_work_is_found(profiled, ggml_host):
    report = profiled(ggml_host, "threads=2", "spin=60000", "tasks=2", "others=4000").report
    (finding,) = findings(report, "imbalance")
    assert finding["evidence"]["most_waiting"]["node"]["name"] == "spin"


def test_finish_after_every_tiny_kernel_starves_the_device(profiled, opencl_host, tmp_path):
    run = profiled(opencl_host, "rounds=300", "finish=kernel", env=pocl_tracing(tmp_path / "trace"))
    (finding,) = findings(run.report, "device_starved")
    evidence, trace = finding["evidence"], read_pocl_trace(tmp_path / "trace")
    assert evidence["kernels"]["count"] == trace.launches.total() == 900
    assert evidence["compute_ns"] == trace.time_ns.total()
    assert 890 <= evidence["gaps"]["after_wait"]["count"] <= 901
    assert evidence["launch_latency"]["median_ns"] > 0 and "had waited for it" in finding["message"]


def test_device_with_a_full_queue_is_not_starved(profiled, opencl_host):
    report = profiled(opencl_host, "rounds=300", "finish=end").report
    assert report["findings"] == [] and report["uploads"] == []
    assert report["devices"][0]["kernels"]["count"] == 900


def test_buffer_that_is_uploaded_in_every_round_is_found(profiled, opencl_host):
    report = profiled(opencl_host, "rounds=20", "finish=end", "upload=16").report
    (finding,) = findings(report, "repeated_upload")
    assert (finding["evidence"]["count"], finding["evidence"]["copied_bytes"]) == (
        20,
        20 * 16 << 20,
    )


def test_transfers_that_outweigh_the_kernels_are_found(profiled, opencl_host):
    report = profiled(opencl_host, "rounds=100", "finish=end", "download=32").report
    (finding,) = findings(report, "transfer_bound")
    assert finding["evidence"]["transfers"] == 102 and report["uploads"] == []


def test_critical_path_leaves_out_what_can_run_beside_it(profiled, opencl_host):
    run = profiled(opencl_host, "rounds=20", "upload=1")
    graph = max(run.dump["graphs"], key=lambda one: one["runs"])
    (path,) = (one for one in run.report["critical_paths"] if one["graph"] == graph["id"])
    means = {node["op"]: node["time_ns"] // node["timed_runs"] for node in graph["nodes"]}
    upload_ns = means.pop("write_buffer")
    assert path["mean_ns"] == max(upload_ns, sum(means.values()))
    assert path["all_nodes_ns"] == upload_ns + sum(means.values())
    ops = [graph["nodes"][index]["op"] for index in path["nodes"]]
    assert ops in (["write_buffer"], ["first", "second", "third"])


def test_loss_is_the_first_finding(product, host, tmp_path):
    with (
        daemon_with(product, tmp_path, "capture: {buffer: 64KiB}") as daemon,
        paused(host, "rounds=2000", "pause=2", env=product.preload(daemon.socket)) as process,
    ):
        daemon.suspend()
        go_on(process)
    report, lost = report_of(product, daemon.output), product.read(daemon.output)["lost"]
    assert (report["findings"][0]["kind"], report["findings"][0]["evidence"]["lost"]) == (
        "loss",
        lost,
    )
    assert sum(report["trust"]["lost_by_cause"].values()) == lost > 0


def test_capture_that_is_cut_short_is_a_loss_and_a_whole_one_is_not(product, profiled, ggml_host):
    run = profiled(ggml_host, "rounds=10", "threads=1", profile="capture: {skip_runs: 4}")
    report = run.report
    trust = report["trust"]
    assert report["findings"] == [] and (trust["runs"], trust["runs_seen"]) == (6, 10)
    assert set(trust["timing"]) == {"hook", "fused"} and not trust["disturbed"]
    assert phase(report, "decode")["count"] == 6
    capture = run.folder / "capture.gtap"
    capture.write_bytes(capture.read_bytes()[:-8])
    assert "cut short" in findings(report_of(product, capture), "loss")[0]["message"]
