/* Puts the page together. */

const PARTS_OF_A_GRAPH = [
  "graph-choice", "plot-part", "graph-part", "timeline-part", "tables-part", "memory-part",
];

/**
 * Returns the graph, and what brings one of its nodes into view.
 * @param {number} place among the page's graphs
 */
function showGraph(place) {
  const graph = unpackGraph(data.graphs[place]);
  const explorer = new Explorer(graph, (node) => drawDetails(graph, node, reveal));
  /** @param {GraphNode} node */
  function reveal(node) {
    explorer.reveal(node);
    byId("explorer").scrollIntoView({ block: "nearest" });
  }
  const drawCharts = () => {
    showPlot(() => showTimes(graph, reveal));
    showTimeline(graph, reveal);
    showMemory(graph, reveal);
  };
  const facts = [
    `${graph.title}: ${showCount(graph.nodes.length, "node")}, ${showCount(graph.runs, "run")}`,
    graph.time_ns && graph.timed_runs && ` of ${showTime(graph.time_ns / graph.timed_runs)}`,
    graph.disturbed && "; its times are disturbed",
  ];
  fill(byId("graph-facts"), [facts.filter(Boolean).join("")]);
  inputById("graph-choice").value = String(place);
  inputById("phase").value =
    String(Math.max(0, data.report.phases.findIndex((phase) => phase.graphs.includes(graph.id))));
  byId("phase").onchange = () => showTimes(graph, reveal);
  window.onresize = drawCharts;
  drawDetails(graph, undefined, reveal);
  showTimes(graph, reveal);
  drawCharts();
  return { graph, reveal };
}

/**
 * Marks the op's nodes, and goes to the one with the most time.
 * @param {number} place among the page's graphs
 * @param {string} op
 */
function showNodesOf(place, op) {
  inputById("search").value = op;
  const { graph, reveal } = showGraph(place);
  reveal(graph.nodes.filter((node) => node.op === op).sort((a, b) => (b.time_ns || 0) - (a.time_ns || 0))[0]);
}

/**
 * Its evidence names a node, an op or a kernel, or at least a graph or a phase.
 * @param {Finding["evidence"]} evidence
 */
function linkToNodes({ graph, node, op, kernel, phase }) {
  const wanted = op || kernel || "", places = [...data.graphs.keys()].filter((place) =>
    graph === undefined ? !phase || data.graphs[place].phase === phase : data.graphs[place].id === graph);
  const withOp = places.find((place) => {
    const { columns, rows } = data.graphs[place].nodes;
    return rows.some((row) => row[columns.indexOf("op")] === wanted);
  });
  if (node && graph !== undefined && places.length) {
    return button("Show the node", () => {
      const shown = showGraph(places[0]);
      shown.reveal(shown.graph.nodes[node.index]);
    }, "link");
  }
  if (withOp !== undefined) return button("Show the nodes", () => showNodesOf(withOp, wanted), "link");
  return !places.length || (graph === undefined && !phase) ? "" : button("Show the graph", () => {
    showGraph(places[0]);
    byId("graph-part").scrollIntoView();
  }, "link");
}

/** @param {Finding} finding */
function describeFinding({ kind, message, advice, evidence }) {
  return html("li", [html("b", [`${kind}:`]), ` ${message} `, linkToNodes(evidence),
    html("div", [advice], "faint")]);
}

function showPage() {
  const { process: { program = "unknown process", pid, started }, warnings, findings, phases } = data.report;
  document.title = printable(`graphtap: ${program}${pid === undefined ? "" : ` (${pid})`}`);
  fill(byId("title"), [document.title + (started ? `, started at ${started}` : "")]);
  const left = data.graph_count - data.graphs.length;
  const notes = !left ? [] : [`The page leaves out ${showCount(left, "graph")}; its tables count all.`];
  showOverview();
  if (data.diff) showDiff(data.diff);
  fill(byId("warnings"), [...warnings, ...notes].map((text) => html("li", [text])));
  fill(byId("findings"), findings.length ? findings.map(describeFinding)
    : [html("li", [data.graph_count ? "No findings." : "The capture holds no graph."], "none")]);
  byId("answers").textContent = data.answers.replace(/^\n/, "");
  showCalls();
  offer("phase", phases.map(showPhase));
  offer("graph-choice", data.graphs.map(({ title, time_ns }) =>
    cut(title, 40) + (time_ns ? `, ${showTime(time_ns)} in all` : "")));
  byId("graph-choice").onchange = () => showGraph(Number(inputById("graph-choice").value));
  if (data.graphs.length) showGraph(0);
  else for (const id of PARTS_OF_A_GRAPH) byId(id).hidden = true;
}

showPage();
