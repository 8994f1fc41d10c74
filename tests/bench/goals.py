"""The table of cost goals. Each benchmark fills in its rows, and the table is printed last."""

GOALS = {
    "135m": ("Decoding the 135M shape, with the daemon's CPU time", "+0.5%"),
    "changing": ("The same with new shapes in each run", "+0.8%"),
    "tiny": ("Decoding the tiny shape, with the daemon's CPU time", "+2%"),
    "tiny off": ("The tiny shape with no daemon", "as A/A"),
    "instructions": ("Instructions added to an OpenCL launch", "350"),
    "pocl": ("Wall time added to a launch on PoCL", "half the peer's"),
    "node bytes": ("Bytes on disk for a node's timing, on one thread", "1.5"),
    "launch bytes": ("Bytes on disk for a launch on PoCL's default device", "6"),
    "report": ("Speed of `report` on ggml, against release 0.1.0", "3 times"),
    "commands": ("Speed of `report` on OpenCL, against release 0.1.0", "3 times"),
}
figures = {}


def note_figure(row, figure, control="-", peer="-"):
    figures[row] = (figure, control, peer)


def print_goals():
    if not figures:
        return
    rows = [("Work", "Goal", "Measured", "A/A", "Peer")]
    rows += [(*GOALS[row], *figures[row]) for row in GOALS if row in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
