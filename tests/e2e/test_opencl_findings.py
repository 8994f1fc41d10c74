"""Each fault of an OpenCL program is named, and its healthy twin stays quiet."""

import signal

import pytest

from support.product import execute
from support.reports import findings

KIB = 1024
# Python's own time between launches is no fault of the case's.
INCIDENTAL = {"device_starved", "transfer_bound", "host_bound", "slows_down"}


def only_finding(report, kind):
    assert {finding["kind"] for finding in report["findings"]} - INCIDENTAL == {kind}
    (finding,) = findings(report, kind)
    return finding


@pytest.mark.parametrize("case", ["steps", "variants", "scratch", "probing", "host_step", "frames"])
def test_healthy_program_has_no_fault(opencl_case, case):
    assert {finding["kind"] for finding in opencl_case(case).report["findings"]} <= INCIDENTAL


def test_release_of_null_is_listed_and_is_no_finding(profiled, opencl_host):
    report = profiled(opencl_host, "tour=null").report
    assert [row["call"] for row in report["failures"]] == ["clReleaseMemObject", "clReleaseKernel"]
    assert findings(report, "failed_call") == []


def test_source_that_is_built_again_and_again(opencl_case):
    report = opencl_case("rebuild").report
    evidence = only_finding(report, "rebuild")["evidence"]
    assert (evidence["name"], evidence["count"]) == ("blur", 5) and evidence in report["builds"]


@pytest.mark.parametrize(
    ("case", "status", "kind", "size"),
    [
        ("leak", 0, "memory", 103 * 256 * KIB),
        ("leak_and_be_killed", -signal.SIGKILL, "memory", 103 * 256 * KIB),
        ("leak_events", 0, "event", None),
    ],
)
def test_objects_that_pile_up(opencl_case, case, status, kind, size):
    report = opencl_case(case, status=status).report
    evidence = only_finding(report, "leak")["evidence"]
    assert (evidence["kind"], evidence.get("bytes")) == (kind, size)
    assert evidence["count"] >= 100 and evidence["site"].startswith("opencl_cases.py:")
    assert kind in {leak["kind"] for leak in report["leaks"]}


def test_launch_that_fails_is_named_with_its_kernel_and_sizes(opencl_case):
    evidence = only_finding(opencl_case("bad_group").report, "failed_call")["evidence"]
    assert [evidence[key] for key in ("kernel", "error", "count", "global_size", "local_size")] == [
        "pull",
        "CL_INVALID_WORK_GROUP_SIZE",
        100,
        [65536],
        [100],
    ]


def test_program_that_only_fails_to_build_has_a_capture_with_the_log(opencl_case):
    run = opencl_case("bad_source")
    assert run.dump["graphs"] == []
    assert "no_such_name" in only_finding(run.report, "failed_call")["message"]


@pytest.mark.parametrize(("case", "kernel"), [("forgotten_event", "sweep"), ("endless", "spin")])
def test_command_that_never_ends(opencl_case, case, kernel):
    report = opencl_case(case, status=-signal.SIGALRM).report
    evidence = only_finding(report, "hung_command")["evidence"]
    assert (evidence["kernel"], "user_event" in evidence) == (kernel, case == "forgotten_event")
    assert report["calls"][0]["call"] == "clFinish" and report["calls"][0]["time_ns"] > 2e9
    assert report["wall"]["shutdown_ns"] < 1e9


def test_busy_program_that_is_killed_has_not_hung(opencl_case):
    assert not findings(
        opencl_case("busy_and_killed", status=-signal.SIGALRM).report, "hung_command"
    )


def test_kernel_that_crashes_the_program(product, opencl_case):
    if product.is_sanitized:
        pytest.skip("the sanitizer takes the signal")
    report = opencl_case("crash", status=-signal.SIGSEGV).report
    assert only_finding(report, "died")["evidence"]["kernel"] == "stray"


def test_data_that_comes_back_unchanged(opencl_case):
    evidence = only_finding(opencl_case("round_trip").report, "round_trip")["evidence"]
    assert (evidence["from"], evidence["to"], evidence["bytes"]) == ("push", "pull", 256 * KIB)


def test_upload_that_nothing_reads(opencl_case):
    evidence = only_finding(opencl_case("unused_upload").report, "unused_upload")["evidence"]
    assert (evidence["count"], evidence["bytes"]) == (100, 256 * KIB)


def test_host_time_is_given_by_function(opencl_case):
    calls = {row["call"]: row for row in opencl_case("kernels_thrown_away").report["calls"]}
    counts = {
        "clCreateKernelsInProgram": 2000,
        "clEnqueueNDRangeKernel": 300,
        "clSetKernelArg": 600,
    }
    assert {name: calls[name]["count"] for name in counts} == counts
    assert all(calls[name]["time_ns"] > 0 for name in counts)


def test_temporary_is_alive_only_from_its_creation_to_its_release(opencl_case):
    assert opencl_case("temporaries").report["memory"][0]["peak_bytes"] <= 512 * KIB


def test_released_buffer_lives_until_its_last_command_and_svm_counts_once(profiled, opencl_host):
    run = profiled(opencl_host, "tour=lifetimes")
    assert run.dump["devices"][0]["peak_bytes"] == 7 * KIB
    assert run.result.stdout == execute(opencl_host, "tour=lifetimes").stdout == "destroyed 1\n"


def test_program_cannot_tell_that_it_is_profiled(profiled, opencl_host):
    plain = execute(opencl_host, "tour=references").stdout
    assert "argument name -19" in plain and "argument name 0" in plain
    assert profiled(opencl_host, "tour=references").result.stdout == plain
