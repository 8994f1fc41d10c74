"""What a profile can choose, how it can be written, and how it is refused."""

import codecs
import json
import os
import resource
import shutil
import socket
import subprocess

import jsonschema
import pytest
import yaml

from support.product import Daemon, environment_with, execute, wait_until

CLEAN = """version: 1
capture: {buffer: 16MiB, thread_times: true, every: 2}
dumps:
  - {format: dot, select: {op: [MUL_MAT]}, label: [op], when: new-graph}
  - {format: text, select: {op: [MUL_MAT]}}
"""
AS_SAVED = """# mine
---
version: "1"
capture:
  buffer: 16 MiB   # plenty
  thread_times: Yes
  every: '2'
dumps:
- <<: &products {select: {op: MUL_MAT}}
  format: DOT
  label: op
  when: new_graph
- <<: *products
  format: Text
...
"""


@pytest.fixture
def resolved(product, tmp_path):
    def resolve(content, name="mine.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return product.graphtap("check", "--print", tmp_path / name)

    return resolve


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_profile_as_people_save_it_means_the_same(resolved, encoding, newline):
    mark = codecs.BOM_UTF16_BE if encoding == "utf-16-be" else b""
    assert (
        resolved(mark + AS_SAVED.replace("\n", newline).encode(encoding)).stdout
        == resolved(CLEAN).stdout
        != ""
    )


def test_extends_replaces_lists_and_merges_sections_across_folders(resolved, tmp_path):
    (tmp_path / "team").mkdir()
    resolved("extends: timeline\ncapture: {every: 5, skip_runs: 3}", "team/base.yaml")
    resolved("extends: base.yaml\ncapture: {every: 7}", "team/middle.yaml")
    profile = yaml.safe_load(resolved("extends: team/middle.yaml\ndumps: {format: csv}").stdout)
    assert [profile["capture"][key] for key in ("thread_times", "skip_runs", "every")] == [
        True,
        3,
        7,
    ]
    assert [dump["format"] for dump in profile["dumps"]] == ["csv"] and "extends" not in profile


def test_cycle_of_extends_and_all_other_mistakes_come_at_once(resolved, tmp_path):
    resolved("\nextends: ./mine.yaml", "other.yaml")
    result = resolved(
        "extends: other.yaml\ncapture: {evry: 2, buffer: lots}\ndumps: {format: dot, every: 5s}"
    )
    places = [
        line.removeprefix(f"{tmp_path}/").split(": ", 1) for line in result.stderr.splitlines()
    ]
    assert [place for place, _ in places] == [
        "other.yaml:2:10",
        "mine.yaml:2:11",
        "mine.yaml:2:28",
        "mine.yaml:3:22",
    ]
    assert all(
        word in cause
        for word, (_, cause) in zip(["cycle", '"every"', "size", "periodic"], places, strict=True)
    )
    assert (
        'did you mean "timeline"' in resolved("extends: timelime").stderr and result.returncode == 1
    )


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))
MERGES = "dumps:\n- &a0 {format: dot}\n" + "".join(
    f"- &a{i} {{<<: [*a{i - 1}, *a{i - 1}]}}\n" for i in range(1, 60)
)


@pytest.mark.parametrize(
    "text",
    [
        "[" * 10**5,
        "# padding\n" * 10**6,
        LAUGHS + "dumps: *a59",
        MERGES,
        "a: &a {<<: *a}\n<<: *a",
        "- &a x\n" * 10**5,
        "extends: /dev/zero",
    ],
    ids=["deep", "long", "aliases", "merges", "self-merge", "anchors", "endless"],
)
def test_monstrous_profile_is_refused_under_a_cap_on_memory_and_time(product, tmp_path, text):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        if not product.is_sanitized:  # ASan reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))

    (tmp_path / "big.yaml").write_text(text)
    result = product.graphtap("check", tmp_path / "big.yaml", preexec_fn=cap)
    assert result.returncode == 1 and result.stderr.split(":")[1].isdigit()


def test_each_built_in_profile_is_listed_runs_and_fits_the_schema(product, profiled, ggml_host):
    schema = json.loads(product.graphtap("check", "--schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    names = [line.split()[0] for line in product.graphtap("check", "--list").stdout.splitlines()]
    assert {"default", "timeline", "pictures"} <= set(names)
    for name in names:
        jsonschema.validate(
            yaml.safe_load(product.graphtap("check", "--print", name).stdout), schema
        )
        run = profiled(ggml_host, profile=f"extends: {name}")
        if name in ("armed", "flight"):  # they write only when something happens
            assert not list(run.output.glob("*"))
        else:
            assert run.graph["runs_seen"] == 10
    for wrong in (
        "dumps: [{fromat: dot}]",
        "capture: {every: 0}",
        "dumps: {format: dot, label: colour}",
    ):
        assert not jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(wrong))


@pytest.mark.parametrize(
    ("capture", "captured"),
    [
        ("runtimes: ggml", {"ggml_host"}),
        ("runtimes: [opencl, other]", {"opencl_host", "api_host"}),
        ("programs: 'api_*'", {"api_host"}),
    ],
)
def test_profile_chooses_runtimes_and_processes(
    profiled, ggml_host, opencl_host, api_host, capture, captured
):
    run = profiled(
        "sh", "-c", f"{ggml_host} && {opencl_host} && {api_host}", profile=f"capture: {{{capture}}}"
    )
    assert {folder.name.rsplit("-", 1)[0] for folder in run.output.iterdir()} == captured


def test_daemon_matches_by_user_and_unit(product, api_host, tmp_path):
    (tmp_path / "profiles").mkdir()
    rules = {"a": "user: no-such-user", "b": "unit: no-such.service", "c": f"user: {os.getuid()}"}
    for name, rule in rules.items():
        (tmp_path / f"profiles/{name}.yaml").write_text(
            f"match: {{{rule}}}\ndumps: {{format: csv, path: {name}.csv}}"
        )
    with Daemon(product, tmp_path, "--config", tmp_path / "profiles") as daemon:
        execute(api_host, env=product.preload(daemon.socket))
    assert [path.name for path in daemon.output.glob("*/[!.]*")] == ["c.csv"]


def test_command_line_is_recorded_only_if_asked_for_and_allowed(
    product, profiled, api_host, tmp_path
):
    (tmp_path / "argv.yaml").write_text("capture: {argv: true}")
    assert (
        profiled(api_host, "key=1", profile="extends: argv.yaml").dump["process"]["argv"]
        == f"{api_host} key=1"
    )
    assert "argv" not in profiled(api_host, "key=1", env={"GRAPHTAP_ALLOW": "argv"}).dump["process"]
    with Daemon(product, tmp_path, "--config", tmp_path / "argv.yaml") as daemon:
        execute(
            api_host, "key=1", env=product.preload(daemon.socket) | {"GRAPHTAP_ALLOW": "contents"}
        )
    assert "argv" not in product.read(daemon.output)["process"]


def test_selection_that_matches_nothing_warns(profiled, ggml_host):
    assert (
        "matches no node"
        in profiled(ggml_host, profile="dumps: {format: dot, select: {op: NOPE}}").result.stderr
    )
    assert (
        "matches no node"
        not in profiled(ggml_host, profile="dumps: {format: dot, select: {op: add}}").result.stderr
    )


def test_dump_to_standard_output_follows_the_programs_own(profiled, api_host):
    run = profiled(api_host, profile="dumps: [{format: binary}, {format: csv, to: stdout}]")
    assert run.result.stdout == execute(api_host).stdout + run.text("-f", "csv")
    assert [path.name for path in run.folder.iterdir()] == ["capture.gtap"]


def test_dump_to_the_journal_has_every_line(product, profiled, api_host, tmp_path):
    """A socket of the test's stands where the journal's would, in a mount namespace of its own."""
    run = profiled(api_host)
    (tmp_path / "journal.yaml").write_text("dumps: {format: text, to: journal}")
    (tmp_path / "run/systemd/journal").mkdir(parents=True)
    command = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount --bind run /run && exec "$@"',
        "-",
    ]
    command += [product.cli, "dump", run.folder, "-p", "journal.yaml"]
    assert "cannot write the text dump to the journal" in execute(*command, cwd=tmp_path).stderr

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as journal:
        folder = os.open(tmp_path / "run/systemd/journal", os.O_RDONLY)
        journal.bind(f"/proc/self/fd/{folder}/socket")
        journal.settimeout(60)
        expected = run.text("-f", "text", "--style", "ssa").splitlines()
        with subprocess.Popen(command, cwd=tmp_path) as writer:
            try:
                entries = [
                    dict(line.split("=", 1) for line in journal.recv(1 << 16).decode().splitlines())
                    for _ in expected
                ]
            finally:
                writer.kill()  # it waits for ever on a socket that nobody reads
        os.close(folder)
    assert [entry["MESSAGE"] for entry in entries] == expected and entries[0][
        "GRAPHTAP_GRAPH"
    ] == "0"


def test_dumps_are_written_periodically_and_on_a_new_graph(product, ggml_host, tmp_path):
    (tmp_path / "live.yaml").write_text(
        "dumps:\n- {format: json, when: periodic, every: 0.5s}\n- {format: dot, when: new-graph}\n"
        "- {format: text, when: new-graph, to: stdout}\n- {format: summary}"
    )
    command = [
        product.cli,
        "run",
        "-p",
        tmp_path / "live.yaml",
        "-o",
        tmp_path / "out",
        "--",
        ggml_host,
        "tokens=0",
        "pause=1",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment_with({}), text=True, **pipes) as run:
        (early,) = wait_until(
            lambda: list(tmp_path.glob("out/*/capture.json")), "a periodic dump is there"
        )
        wait_until(early.with_name("graph-0.dot").exists, "the first graph is drawn")
        assert [g["runs"] for g in json.loads(early.read_text())["graphs"]] == [
            1
        ] and not early.with_name("summary.txt").exists()
        printed, _ = run.communicate("\n")
    assert [line.split()[2] for line in printed.splitlines() if line.startswith("; graph")] == [
        "0",
        "1",
    ]
    assert {path.name for path in early.parent.iterdir()} == {
        "capture.json",
        "graph-0.dot",
        "graph-1.dot",
        "summary.txt",
    }
    assert json.loads(early.read_text())["complete"]


@pytest.mark.parametrize("name", ["..", "../../x", ".hidden"])
def test_programs_name_cannot_lead_a_dump_out_of_the_folder(profiled, api_host, tmp_path, name):
    profile = "dumps: {format: csv, path: '{program}/.{program}./{program}'}"
    run = profiled(shutil.which("bash"), "-c", f"exec -a '{name}' {api_host}", profile=profile)
    (written,) = (path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".yaml")
    assert len(written.relative_to(run.folder).parts) == 3
