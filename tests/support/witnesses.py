"""Readers for what the runtimes and Graphviz say themselves, to judge our dumps by."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from support.graphs import device_name
from support.product import execute


@dataclass
class Schedule:
    """One graph as GGML_SCHED_DEBUG=2 prints it. It leaves views out, and cuts names short."""

    splits: list = field(default_factory=list)
    nodes: dict = field(default_factory=dict)  # index: (op, device, split)


def logged_schedules(log):
    schedules = []
    pattern = r"## SPLIT #(\d+): (\S+) #|node # *(\d+) \( *(\w+)\):.*?\(.{5}\) \[ *(\S+)"
    for split, backend, index, op, device in re.findall(pattern, log):
        if split == "0":
            schedules.append(Schedule())
        if split:
            schedules[-1].splits.append(backend)
        else:
            schedules[-1].nodes[int(index)] = (op, device, len(schedules[-1].splits) - 1)
    return schedules


def schedule_of(dump, graph):
    return Schedule(
        [device_name(dump, split) for split in graph["splits"]],
        {
            node["index"]: (node["op"][:10], device_name(dump, node)[:5], node["split"])
            for node in graph["nodes"]
            if node["kind"] == "compute"
        },
    )


def pocl_tracing(path):
    return {"POCL_TRACING": "text", "POCL_TRACING_OPT": path}


@dataclass
class PoclTrace:
    launches: Counter
    transfers: Counter
    time_ns: Counter  # of each kernel


def read_pocl_trace(path):
    trace = PoclTrace(Counter(), Counter(), Counter())
    stamps = defaultdict(dict)
    for line in path.read_text().splitlines():
        if line.startswith("DEP"):
            continue
        stamp, event, _, _, kind, state, *rest = (part.strip() for part in line.split("|"))
        stamps[event][state] = int(stamp)
        if state != "complete":
            continue
        if kind == "ndrange_kernel":
            name = re.search(r"name=(\w+)", " ".join(rest))[1]
            trace.launches[name] += 1
            trace.time_ns[name] += stamps[event]["complete"] - stamps[event]["running"]
        else:
            trace.transfers[kind] += 1
    return trace


def other_layers_launches(log):
    launches = Counter()
    for count, kernel in re.findall(r"the other layer saw (\d+) of (\w+)", log):
        launches[kernel] += int(count)
    return launches


@dataclass
class Layout:
    title: list
    nodes: dict
    clusters: dict
    edges: dict


def laid_out(dot_file):
    """What Graphviz makes of a file: nodes and clusters by name, and edges by their ends."""
    result = execute("dot", "-Tjson", dot_file)
    assert (result.returncode, result.stderr) == (0, "")
    layout = json.loads(result.stdout, strict=False)
    objects = layout.get("objects", [])
    for item in (layout, *objects):
        item["lines"] = [step["text"] for step in item.get("_ldraw_", []) if step["op"] == "T"]
    for item in objects:
        item["members"] = {objects[index]["name"] for index in item.get("nodes", [])}
    return Layout(
        layout["lines"],
        {item["name"]: item for item in objects if "nodes" not in item},
        {item["name"]: item for item in objects if "nodes" in item},
        {
            (objects[e["tail"]]["name"], objects[e["head"]]["name"]): e
            for e in layout.get("edges", [])
        },
    )


def rendered(dot_file):
    """The text that Graphviz draws for each node, as a list of lines; and the edges."""
    layout = laid_out(dot_file)
    return {name: item["lines"] for name, item in layout.nodes.items()}, set(layout.edges)
