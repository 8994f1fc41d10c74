"""Questions that several tests ask of reports, diffs, runs and metrics."""

import csv
import json
import re


def report_of(product, capture, *filters):
    result = product.graphtap("report", capture, "--json", *filters)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def diff_of(product, before, after, *filters):
    result = product.graphtap("diff", before, after, "--json", *filters)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def findings(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def changes(diff, *kinds):
    return [change for change in diff["changes"] if change["kind"] in kinds]


def phase(report, name):
    (found,) = (one for one in report["phases"] if one["phase"] == name)
    return found


def runs_of(product, capture, *filters, **options):
    """The rows of `dump -f runs`, with numbers as numbers."""
    result = product.graphtap("dump", capture, "-f", "runs", *filters, **options)
    assert result.returncode == 0, result.stderr
    return [
        {key: int(text) if text.isdigit() else text for key, text in row.items()}
        for row in csv.DictReader(result.stdout.splitlines())
    ]


def metric(text, series):
    """The sum over the series whose name and labels start so."""
    return sum(map(float, re.findall(rf"^graphtap_{series}.*}} (\S+)$", text, re.M)))


def devices(report):
    return {device["device"]: device for device in report["devices"]}


def slices_by_track(trace):
    """Of a parsed trace. Lanes of one name are one track."""
    events = trace["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = {}
    for event in events:
        if event["ph"] == "X":
            tracks.setdefault(names[event["tid"]], []).append(event)
    return tracks
