"""What is installed works with the sources gone, and describes the programs as they are."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.product import execute

ROOT = Path(__file__).parents[2]


def complete(product, *words):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _graphtap; echo ${COMPREPLY[@]}'
    )
    file = product.build / "generated/schemas/completion.bash"
    return execute("bash", "-c", script, file, product.cli, *words).stdout.split()


def test_completion_knows_verbs_options_and_profiles(product):
    assert complete(product, "st") == ["status", "start", "stop"]
    assert complete(product, "start", "--r") == ["--runs"]
    assert complete(product, "dump", "out", "-f", "p") == ["perfetto", "pprof"]
    assert complete(product, "run", "-p", "fl") == ["flight"]


def test_man_pages_name_every_verb_and_option(product):
    client, daemon = (
        (product.build / "generated/schemas" / name).read_text().replace("\\-", "-")
        for name in ("graphtap.1", "graphtapd.8")
    )
    for verb in complete(product, ""):
        part = re.search(rf"^\.SS {verb}\n(.*?)^\.S", client, re.M | re.S)[1]
        options = set(
            re.findall(r"--[a-z-]+", product.graphtap(verb, "--help").stdout.split("example:")[0])
        )
        assert set(complete(product, verb, "--")) == options | {"--help"}
        assert [option for option in options if option not in part] == []
    options = re.findall(r"--[a-z-]+", execute(product.build / "bin/graphtapd", "--help").stdout)
    assert options and [option for option in options if option not in daemon] == []


@pytest.mark.conda
def test_package_and_prefix_from_a_git_url_profile_with_the_sources_gone(
    product, llama_bin, tiny_model, open_folder, tmp_path
):
    if product.is_sanitized:
        pytest.skip("it makes a build of its own")
    # Through a repository of its own, so that changes that are not committed yet count too.
    origin, clone, build = (tmp_path / name for name in ("origin", "clone", "clone/build"))
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".git", "build"))
    for command in (
        ["git", "-C", origin, "init"],
        ["git", "-C", origin, "add", "."],
        ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "all"],
        ["git", "clone", origin.as_uri(), clone],
        ["cmake", "-S", clone, "-B", build],
        ["cmake", "--build", build, "--parallel", os.cpu_count(), "--target", "package"],
        ["cmake", "--install", build, "--prefix", open_folder / "prefix"],
    ):
        result = execute(*command)
        assert result.returncode == 0, result.stderr
    (package,) = build.glob("*.deb")
    depends = execute("dpkg-deb", "--field", package, "Depends").stdout
    assert set(re.findall(r"z?lib[\w-]+", depends)) == {
        "libc6",
        "libdw1",
        "libelf1",
        "libprotobuf-c1",
        "libsystemd0",
        "libutf8proc2",
        "libyaml-0-2",
        "libzstd1",
        "zlib1g",
    }
    execute("dpkg-deb", "--extract", package, open_folder / "root", check=True)
    shutil.rmtree(clone)
    shutil.rmtree(origin)

    usr = open_folder / "root/usr"
    assert '="/usr/bin/graphtapd"' in (usr / "lib/systemd/system/graphtapd.service").read_text()
    for name in (
        "graphtap.pc",
        "graphtap.1",
        "graphtapd.socket",
        "completions/graphtap",
        "dashboard.json",
    ):
        assert list(usr.rglob(name)), name
    result = execute(
        *(usr / "bin/graphtap", "run", "-o", "out", "--"),
        shutil.copy(product.program("opencl_host"), open_folder),
        env={"POCL_CACHE_DIR": open_folder / "pocl"},
        cwd=open_folder,
        user=65534 if os.geteuid() == 0 else None,
    )
    assert result.returncode == 0, result.stderr
    assert "third" in "".join(file.read_text() for file in open_folder.glob("out/*/*.dot"))
    for root in (usr, open_folder / "prefix"):
        assert execute(root / "bin/graphtap", "--version").stdout == "graphtap 0.2.0\n"
        bench = [llama_bin / "llama-bench", "-m", tiny_model, "-p", 0, "-n", 2, "-r", 1, "-t", 1]
        out = tmp_path / f"{root.name}-out"
        execute(
            root / "bin/graphtap",
            "run",
            "-o",
            out,
            "--",
            *bench,
            env={"GGML_VK_VISIBLE_DEVICES": 0},
            check=True,
        )
        report = json.loads(execute(root / "bin/graphtap", "report", out, "--json").stdout)
        assert report["trust"]["timing"]["device"]["nodes"] > 50
