"""Questions that several tests ask of a JSON dump."""

from collections import Counter


def edges(graph):
    """Pairs of node indices: the first writes an operand that the second reads."""
    writer = {output: node["index"] for node in graph["nodes"] for output in node["outputs"]}
    return {
        (writer[i], node["index"]) for node in graph["nodes"] for i in node["inputs"] if i in writer
    }


def executions(dump, kind):
    """How often each op of this kind ran, over all graphs."""
    counts = Counter()
    for graph in dump["graphs"]:
        for node in graph["nodes"]:
            if node["kind"] == kind:
                counts[node["op"]] += node.get("runs", graph["runs"])
    return counts


def work_done(dump):
    """What `lost` also counts: ggml's runs, and OpenCL's commands."""
    return sum(
        g["runs_seen"] * (len(g["nodes"]) if g["runtime"] == "opencl" else 1)
        for g in dump["graphs"]
    )


def accounted_ns(graph):
    """The nodes' times, and the splits' where their nodes have none."""
    whole = {n["split"] for n in graph["nodes"] if n["timing"] == "split" and "time_ns" not in n}
    return sum(node.get("time_ns", 0) for node in graph["nodes"]) + sum(
        graph["splits"][i]["time_ns"] for i in whole
    )


def device_name(dump, item):
    return dump["devices"][item["device"]]["name"]


def named(graph, name):
    (node,) = (node for node in graph["nodes"] if node["name"] == name)
    return node


def check_pool(graph, threads):
    """For ggml_host with rounds=3 spin=500 tasks=3, and each thread's own times."""
    spin, product, tasks = named(graph, "spin"), named(graph, "product-0"), min(3, threads)
    assert (spin["threads"], spin["tasks_planned"], product["tasks_planned"]) == (
        threads,
        tasks,
        threads,
    )
    assert len(spin["thread_busy_ns"]) == threads and spin["timed_runs"] == 3
    assert min(spin["thread_busy_ns"][:tasks]) >= 3 * 500 * 1000
    # With more threads than cores, an idle one that is preempted looks busy.
    assert 1 <= spin["threads_active"] <= tasks + threads // 4
    assert accounted_ns(graph) <= graph["time_ns"]


def longest_loop(dump):
    return max(graph["runs"] for graph in dump["graphs"])


def work_of(host, rounds):
    """What `work_done` is for so many rounds of one of the tests' two programs."""
    return rounds if host.name == "ggml_host" else 3 * rounds + 2


def many_rounds(host, rounds):
    """Arguments for so many runs. Building a ggml graph for each is slow under ASan."""
    if host.name == "ggml_host":
        return [host, f"rounds={rounds // 100}", "repeats=100", "threads=1"]
    return [host, f"rounds={rounds}"]


def kernel_sums(dump):
    """The timed launches and their time, by the op of their node. ggml counts all GLUs as one."""
    launches, time_ns = Counter(), Counter()
    for node in (node for graph in dump["graphs"] for node in graph["nodes"]):
        op = "GLU" if node["op"].endswith("GLU") else node["op"]
        for kernel in node.get("kernels", []):
            launches[op] += kernel["timed_launches"]
            time_ns[op] += kernel.get("time_ns", 0)
    return launches, time_ns
