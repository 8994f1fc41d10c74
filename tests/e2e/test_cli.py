"""The command line: clear errors, exit statuses, and `run` leaving the command alone."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest

from support.product import execute, read_json


def assert_one_line(result, status, *words):
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1), (
        result.stderr
    )
    assert all(str(word) in result.stderr for word in words), result.stderr


def test_bad_profile_gets_place_and_cause_before_the_program_starts(product, tmp_path):
    profile = tmp_path / "slow.yaml"
    profile.write_text("version: 1\ndumps:\n  - format: binary\n  - fromat: dot\n")
    expected = f'{profile}:4:5: unknown key "fromat"; did you mean "format"?\n'
    for arguments in (["run", "-p", profile, "--", "touch", "started"], ["check", profile]):
        result = product.graphtap(*arguments, cwd=tmp_path)
        assert (result.returncode, result.stderr) == (1, expected)
    daemon = execute(
        product.build / "bin/graphtapd", "--config", profile, "--socket", "socket", cwd=tmp_path
    )
    assert (daemon.returncode, daemon.stderr) == (1, expected)
    assert list(tmp_path.iterdir()) == [profile]


def test_missing_profile_gets_one_line(product):
    assert_one_line(product.graphtap("check", "defualt"), 1, "defualt", "built-in", "default")


@pytest.mark.parametrize("content", [b"", b"GTAP", b"digraph {}\n" * 100])
def test_file_that_is_no_capture_gets_one_line(product, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert_one_line(
        product.graphtap("dump", tmp_path / "file", "-f", "json"), 1, "not a graphtap capture"
    )


def test_missing_capture_gets_one_line(product, tmp_path):
    assert_one_line(product.graphtap("dump", tmp_path / "none"), 1, "No such file")
    assert_one_line(product.graphtap("dump", tmp_path), 1, "holds no capture")


def test_missing_graph_gets_one_line(product, profiled):
    folder = profiled(product.program("ggml_host")).folder
    assert_one_line(product.graphtap("dump", folder, "-f", "dot", "--graph", 7), 1, "no graph 7")


def test_missing_command_gets_one_line(product, tmp_path):
    (tmp_path / "data").touch()
    assert_one_line(
        product.graphtap("run", "--", "no-such-program", cwd=tmp_path),
        127,
        "no-such-program",
        "not found",
    )
    assert_one_line(
        product.graphtap("run", "--", "./data", cwd=tmp_path), 126, "./data", "Permission denied"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize("folder", ["/proc/graphtap", "/proc", "/dev/null/out"])
def test_unwritable_folder_gets_one_line_before_the_program_starts(product, folder):
    assert_one_line(
        product.graphtap("run", "-o", folder, "--", "echo", "started"), 1, "cannot write", folder
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "rnu",
        "run",
        "run -o",
        "run --nonsense true",
        "dump",
        "dump a b",
        "dump a -f png",
        "dump a -f dot --style ssa",
        "dump a --graph x",
        "check",
        "report",
        "report a b",
        "diff a",
        "diff a b --fail-above x",
        "diff a b --fail-above -1",
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(product, arguments):
    assert_one_line(product.graphtap(*arguments.split()), 2, "graphtap: ")


def test_every_verb_has_help_with_an_example(product):
    verbs = re.findall(r"^  ([a-z]+) ", product.graphtap("--help").stdout.split("example")[0], re.M)
    assert {"run", "report", "diff", "get"} < set(verbs)
    for verb in verbs:
        result = product.graphtap(verb, "--help")
        assert result.returncode == 0 and f"example:\n  graphtap {verb}" in result.stdout


@pytest.mark.parametrize("words", [["report"], ["diff", "/dev/null"]])
def test_answer_about_a_missing_capture_gets_one_line(product, tmp_path, words):
    assert_one_line(product.graphtap(words[0], tmp_path / "none", *words[1:]), 1, "No such file")


def test_nothing_hooked_is_said_and_nothing_is_written(profiled):
    run = profiled("sh", "-c", "exit 3", status=3)
    assert_one_line(run.result, 3, "nothing was hooked in sh", "ggml", "OpenCL")
    assert not run.output.exists()


@pytest.mark.parametrize(
    ("source", "flags", "reason"),
    [
        ("", ["-static"], "linked statically"),
        ('const char *text = "GGML_ASSERT(%s) failed";', [], "its ggml is linked into the program"),
    ],
)
def test_nothing_hooked_says_why(profiled, tmp_path, source, flags, reason):
    execute(
        "cc",
        *flags,
        "-o",
        tmp_path / "program",
        "-xc",
        "-",
        input=source + "int main(void) { return 0; }",
        check=True,
    )
    assert_one_line(profiled(tmp_path / "program").result, 0, reason)


def test_command_keeps_its_streams_descriptors_and_signal_settings(product, tmp_path):
    script = "cat; echo error >&2; ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"
    ignoring = ["sh", "-c", 'trap "" USR1; exec "$@"', "sh"]
    plain = execute(*ignoring, "sh", "-c", script, input="input\n")
    run = execute(
        *ignoring, product.cli, "run", "--", "sh", "-c", script, input="input\n", cwd=tmp_path
    )
    assert run.stdout == plain.stdout and run.stderr.startswith("error\n")


def test_signal_to_run_reaches_the_command_and_the_dumps_are_still_written(product, tmp_path):
    command = [product.cli, "run", "-o", tmp_path, "--", product.program("ggml_host"), "pause=6"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr.readline() == "paused\n"
        run.terminate()
        assert "1 graph, 6 runs, 0 lost" in run.stderr.read()
        assert run.wait() == -signal.SIGTERM


def test_children_are_followed(product, profiled):
    script = f"{product.program('ggml_host')} && env {product.program('opencl_host')}"
    dumps = [read_json(product, folder) for folder in profiled("sh", "-c", script).output.iterdir()]
    assert {(d["process"]["program"], d["graphs"][0]["runtime"]) for d in dumps} == {
        ("ggml_host", "ggml"),
        ("opencl_host", "opencl"),
    }


def test_existing_folder_is_never_overwritten(product, tmp_path):
    output = tmp_path / "out"
    script = f"mkdir {output}/ggml_host-$$ && exec {product.program('ggml_host')}"
    assert product.graphtap("run", "-o", output, "--", "sh", "-c", script).returncode == 0
    taken, ours = sorted(output.iterdir())
    assert (ours.name, os.listdir(taken)) == (f"{taken.name}.1", [])


def test_works_from_an_installation_whose_path_has_a_space(product, tmp_path):
    prefix = tmp_path / "my tools"
    execute("cmake", "--install", product.build, "--prefix", prefix, check=True)
    result = execute(
        prefix / "bin/graphtap", "run", "--", product.program("opencl_host"), cwd=tmp_path
    )
    assert result.returncode == 0 and read_json(product, tmp_path / "graphtap-out")["graphs"]


def test_hang_up_of_the_terminal_reaches_the_command(product, tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(
            product.cli, ["graphtap", "run", "-o", tmp_path, "sh", "-c", "echo up; exec sleep 30"]
        )
    assert os.read(terminal, 2) == b"up"
    os.close(terminal)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGHUP


def test_reader_sees_the_end_when_the_command_closes_its_output(product, tmp_path):
    command = [product.cli, "run", "-o", tmp_path, "sh", "-c", "echo all; exec >&-; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert (
            select.select([run.stdout], [], [], 30)[0]
            and os.read(run.stdout.fileno(), 9) == b"all\n"
        )
        assert select.select([run.stdout], [], [], 30)[0] and run.poll() is None


def test_dump_never_replaces_a_capture(product, profiled):
    capture = profiled(product.program("ggml_host")).folder / "capture.gtap"
    assert_one_line(
        product.graphtap("dump", capture, "-f", "json", "-o", capture), 1, "will not write over"
    )
    assert read_json(product, capture)["complete"]


def test_doctor_says_what_it_found_and_sees(product, host, tmp_path):
    result = product.graphtap(
        "doctor", "--", host, env={"GRAPHTAP_SOCKET": tmp_path / "none", "TMPDIR": tmp_path}
    )
    found = "found ggml in" if host.name == "ggml_host" else "found an OpenCL loader"
    assert result.returncode == 0 and all(
        words in result.stdout for words in (found, "sees:", "daemon:    none")
    )
    assert "misses:" not in result.stdout and not list(tmp_path.iterdir())


def test_doctor_fails_where_nothing_can_be_seen(product, daemon):
    result = product.graphtap("doctor", "--", "true", env={"GRAPHTAP_SOCKET": daemon.socket})
    assert result.returncode == 1 and "nothing was hooked" in result.stderr
    assert f"listening on {daemon.socket}" in result.stdout
