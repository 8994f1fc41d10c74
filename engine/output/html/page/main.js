/* Puts the page together. */

/**
 * Returns what brings one of its nodes into view.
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
  return (/** @type {number} */ index) => reveal(graph.nodes[index]);
}

/** @param {Finding} finding */
function describeFinding({ kind, message, advice, evidence: { graph, node } }) {
  const place = data.graphs.findIndex((one) => one.id === graph);
  return html("li", [
    html("b", [`${kind}:`]), ` ${message} `,
    node && place >= 0 ? button("Show the node", () => showGraph(place)(node.index), "link") : "",
    html("div", [advice], "faint"),
  ]);
}

function showPage() {
  const { process: { program = "unknown process", pid, started }, warnings, findings, phases } = data.report;
  document.title = printable(`graphtap: ${program}${pid === undefined ? "" : ` (${pid})`}`);
  fill(byId("title"), [document.title + (started ? `, started at ${started}` : "")]);
  const left = data.graph_count - data.graphs.length;
  const notes = !left ? [] : [`The page leaves out ${showCount(left, "graph")}; its tables count all.`];
  fill(byId("opening"), data.opening.map((text) => html("p", [text])));
  fill(byId("warnings"), [...warnings, ...notes].map((text) => html("li", [text])));
  fill(byId("findings"), findings.length ? findings.map(describeFinding)
    : [html("li", [data.graph_count ? "No findings." : "The capture holds no graph."], "none")]);
  byId("answers").textContent = data.answers.replace(/^\n/, "");
  showCalls();
  offer("phase", phases.map(({ phase, model }) => model ? `${phase} of ${model}` : phase));
  offer("graph-choice", data.graphs.map(({ title, time_ns }) =>
    cut(title, 40) + (time_ns ? `, ${showTime(time_ns)} in all` : "")));
  byId("graph-choice").onchange = () => showGraph(Number(inputById("graph-choice").value));
  if (data.graphs.length) showGraph(0);
  else for (const id of ["graph-choice", "graph-part", "timeline-part", "tables-part", "memory-part"])
    byId(id).hidden = true;
}

showPage();
