"""Questions that several tests ask of `report --json` and `diff --json`."""

import json


def report_of(product, capture):
    result = product.graphtap("report", capture, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def diff_of(product, before, after):
    result = product.graphtap("diff", before, after, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def findings(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def changes(diff, *kinds):
    return [change for change in diff["changes"] if change["kind"] in kinds]


def phase(report, name):
    (found,) = (one for one in report["phases"] if one["phase"] == name)
    return found
