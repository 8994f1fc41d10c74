"""The metrics, judged by Debian's Prometheus, promtool and node_exporter."""

import json
import re
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

from support import tflite_models
from support.loopback import ask, free_port, serving
from support.product import Daemon, daemon_with, execute, paused, started, wait_until
from support.releases import CASES
from support.reports import metric

pytestmark = pytest.mark.conda
SERIES_MAX = 256
ALERTS = Path(__file__).parents[2] / "packaging/alerts.yml"
NO_PRELOAD = {"LD_PRELOAD": ""}


@pytest.fixture
def tools(cache):
    return cache / "prometheus/usr/bin"


def measuring(product, folder):
    folder.mkdir(exist_ok=True)
    return Daemon(product, folder, "--config", "binary", "--metrics", folder / "graphtap.prom")


def promtool(tools, *arguments, **options):
    result = execute(tools / "promtool", *arguments, env=NO_PRELOAD, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_metrics_pass_promtool_and_agree_with_the_capture(product, host, api_host, tools, tmp_path):
    with measuring(product, tmp_path) as daemon:
        execute(host, "rounds=50", env=product.preload(daemon.socket), check=True)
        execute(api_host, "graph=hostile", env=product.preload(daemon.socket), check=True)
    text = (tmp_path / "graphtap.prom").read_text()
    promtool(tools, "check", "metrics", input=text)
    graphs = product.read(next(daemon.output.glob(f"{host.name}-*")))["graphs"]
    nodes_ns = sum(node.get("time_ns", 0) for graph in graphs for node in graph["nodes"])
    label = f'{{program="{host.name}"'
    assert metric(text, f"run_seconds_count{label}") == sum(graph["runs"] for graph in graphs)
    assert metric(text, f"op_seconds_total{label}") * 1e9 == pytest.approx(nodes_ns)
    assert (metric(text, f"copied_bytes_total{label}") > 0) == (host.name == "opencl_host")


def test_running_process_shows_its_buffers(product, ggml_host, tmp_path):
    file = tmp_path / "graphtap.prom"
    with (
        measuring(product, tmp_path) as daemon,
        paused(ggml_host, "pause=5", env=product.preload(daemon.socket)) as process,
    ):
        wait_until(lambda: file.exists() and metric(file.read_text(), "buffer"), "it is written")
        text, logged = file.read_text(), process.communicate("\n")[1]
    assert metric(text, "buffer_bytes") == sum(map(int, re.findall(r"\d+", logged)))
    assert metric(text, "processes") == 1


def test_series_are_bounded_and_nothing_is_left_out_of_the_sum(product, api_host, tmp_path):
    with measuring(product, tmp_path) as daemon:
        for number in range(100):
            (tmp_path / f"program{number}").symlink_to(api_host)
            execute(tmp_path / f"program{number}", env=product.preload(daemon.socket), check=True)
    text = (tmp_path / "graphtap.prom").read_text()
    assert text.count("\ngraphtap_op_seconds_total") == SERIES_MAX and 'program="other"' in text
    assert metric(text, "op_seconds_total") == pytest.approx(100 * 4 * 1378e-6)


@contextmanager
def scraping(tools, folders, tmp_path):
    """A Prometheus with a node_exporter for each folder. Gives a function that runs a query."""
    with ExitStack() as servers:
        targets = []
        for folder in folders:
            port = free_port()
            targets.append(f"127.0.0.1:{port}")
            command = [tools / "prometheus-node-exporter", f"--web.listen-address={targets[-1]}"]
            command += ["--collector.disable-defaults", "--collector.textfile"]
            command += [f"--collector.textfile.directory={folder}"]
            servers.enter_context(serving(command, NO_PRELOAD, folder / "log", port, "/metrics"))
        job = {
            "job_name": "node",
            "scrape_interval": "1s",
            "static_configs": [{"targets": targets}],
        }
        (tmp_path / "c.yml").write_text(
            json.dumps({"scrape_configs": [job], "rule_files": [str(ALERTS)]})
        )
        port = free_port()
        command = [tools / "prometheus", f"--web.listen-address=127.0.0.1:{port}"]
        command += [f"--config.file={tmp_path}/c.yml", f"--storage.tsdb.path={tmp_path}/data"]
        servers.enter_context(serving(command, NO_PRELOAD, tmp_path / "log", port, "/-/ready"))
        yield lambda query: json.loads(ask(port, "/api/v1/query?query=" + quote(query)))["data"][
            "result"
        ]


def test_prometheus_sums_two_daemons_in_one_query(product, ggml_host, tools, tmp_path):
    for rounds in (30, 12):
        with measuring(product, tmp_path / str(rounds)) as daemon:
            execute(ggml_host, f"rounds={rounds}", env=product.preload(daemon.socket))
    with scraping(tools, [tmp_path / "30", tmp_path / "12"], tmp_path) as query:
        wait_until(
            lambda: [one["value"][1] for one in query("sum(graphtap_run_seconds_count)")] == ["42"],
            "Prometheus has both",
        )


def test_each_query_of_the_dashboard_gives_numbers(
    product, llama_bin, tiny_model, opencl_host, tools, tmp_path
):
    dashboard = json.loads(ALERTS.with_name("dashboard.json").read_text())
    refused = tflite_models.write_network(tmp_path / "refused.tflite", refused_op=True)
    folder, endless = (
        tmp_path / "daemon",
        [llama_bin / "llama-bench", "-m", tiny_model, "-t", 1, "-p", 0, "-n", 32, "-r", 100000],
    )
    with (
        measuring(product, folder) as daemon,
        started(*endless, env=product.preload(daemon.socket)),
        scraping(tools, [folder], tmp_path) as query,
    ):
        for command in ([opencl_host], [sys.executable, CASES, "litert", refused]):
            execute(*command, env=product.preload(daemon.socket), check=True)
        for panel in dashboard["panels"]:
            (target,) = panel["targets"]
            text = re.sub(r"\$(instance|program)", ".*", target["expr"]).replace(
                "$__rate_interval", "1m"
            )
            series = wait_until(
                lambda text=text: [one for one in query(text) if one["value"][1] != "NaN"],
                panel["title"],
            )
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) == {
                label for one in series for label in one["metric"]
            } - {"job"}
        for variable in dashboard["templating"]["list"][1:]:
            name, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
            assert label in query(name)[0]["metric"]


def test_alerts_fire_on_trouble_and_not_before(tools, tmp_path):
    series = {
        'run_seconds_count{program="p",batch="single"}': "0+100x1500 150010+10x60",
        'run_seconds_sum{program="p",batch="single"}': "0+10x1561",
        'fallback_seconds_total{program="p"}': "0+0x1500 5+5x60",
        'lost_total{program="p",cause="ring_full"}': "0+0x1500 1+1x60",
        "last_write_timestamp_seconds": "0+60x1500 90000x60",
    }
    case = {
        "interval": "1m",
        "input_series": [{"series": f"graphtap_{k}", "values": v} for k, v in series.items()],
        "promql_expr_test": [
            {
                "expr": 'count(ALERTS{alertstate="firing"}) or vector(0)',
                "eval_time": time,
                "exp_samples": [{"labels": "{}", "value": count}],
            }
            for time, count in (("1490m", 0), ("1555m", 4))
        ],
    }
    (tmp_path / "t.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    promtool(tools, "test", "rules", tmp_path / "t.yml")


def test_graphs_used_once_do_not_stop_the_metrics_or_top(product, load, tmp_path):
    with (
        daemon_with(
            product, tmp_path, "dumps: {format: binary}", "--metrics", tmp_path / "m.prom"
        ) as daemon,
        started(load, "names", 6000, 4, 200, 60, env=product.preload(daemon.socket)) as process,
    ):
        wait_until(lambda: daemon.row(process).get("recorded") == 6100, "all runs are recorded")
        top = daemon.ask("top", process.pid).splitlines()
    assert "6100 runs so far, 0 lost" in top[0] and top[3].split()[:3:2] == ["6000", "LATE"]
    assert metric((tmp_path / "m.prom").read_text(), "run_seconds_count") == 6100


def test_series_of_ended_programs_give_way_to_a_new_one(product, api_host, tmp_path):
    with measuring(product, tmp_path) as daemon:
        for number in range(70):
            (tmp_path / f"program{number}").symlink_to(api_host)
            execute(tmp_path / f"program{number}", env=product.preload(daemon.socket), check=True)
        daemon.wait_for_log("finished", 70)
        execute(api_host, env=product.preload(daemon.socket), check=True)
    text = (tmp_path / "graphtap.prom").read_text()
    assert text.count('op_seconds_total{program="api_host"') == 7
    written = float(re.search(r"^graphtap_last_write_timestamp_seconds (.*)", text, re.M)[1])
    assert written == pytest.approx((tmp_path / "graphtap.prom").stat().st_mtime, abs=1)
