/* Unpacks the page's data. */

/** @type {PageData} */
const data = JSON.parse(String(byId("data").textContent));

/**
 * @template T
 * @param {Rows} packed
 * @returns {T[]}
 */
function unpack({ columns, rows }) {
  return rows.map((row) => /** @type {T} */ (Object.fromEntries(
    columns.map((name, i) => [name, row[i]]).filter(([, value]) => value !== null))));
}

/** @type {Device[]} */
const devices = unpack(data.devices);
/** @type {Memory[]} */
const buffers = unpack(data.buffers);

/** @param {number | undefined} device */
function deviceName(device) {
  return device === undefined ? "unknown device" : devices[device].name;
}

/** @param {number | undefined} device */
function deviceColour(device) {
  return device === undefined ? "#fff" : data.device_colours[device];
}

/** @param {GraphNode} node */
function workplace(node) {
  return node.works_on === undefined ? node.device : node.works_on;
}

/** @param {Graph} graph */
function linkNodes({ nodes, operands, order }) {
  for (const operand of operands) operand.readers = [];
  for (const node of nodes) Object.assign(node, { sources: [], isDrawn: false });
  for (const node of order.map((index) => nodes[index])) {
    const earlier = (node.after || []).map((index) => nodes[index]);
    for (const operand of (node.inputs || []).map((index) => operands[index])) {
      operand.readers.push(node);
      if (operand.producer) earlier.push(operand.producer);
    }
    node.sources = [...new Set(earlier.flatMap((one) => one.isDrawn ? [one] : one.sources))];
    node.isDrawn = node.kind !== "view";
    for (const index of node.outputs || []) operands[index].producer = node;
  }
}

/** @param {Graph} graph */
function fillRepeats(graph) {
  graph.repeats.sort((a, b) => a.first - b.first).forEach((repeat, i, all) => {
    repeat.number = i && all[i - 1].series === repeat.series ? all[i - 1].number + 1 : 0;
    const members = graph.order.slice(repeat.first, repeat.end).map((index) => graph.nodes[index]);
    for (const node of members) node.repeat = repeat;
    repeat.nodes = members.filter((node) => node.isDrawn);
  });
}

/** @param {PackedGraph} packed */
function unpackGraph(packed) {
  /** @type {Graph} */
  const graph = {
    ...packed,
    splits: unpack(packed.splits), nodes: unpack(packed.nodes), operands: unpack(packed.operands),
  };
  for (const extra of packed.extras) Object.assign(graph.nodes[extra.index], extra);
  for (const node of graph.nodes) {
    if (node.time_ns === undefined || !node.timed_runs) continue;
    node.mean_ns = node.time_ns / node.timed_runs;
    if (graph.time_ns) node.share = 100 * node.time_ns / graph.time_ns;
  }
  linkNodes(graph);
  fillRepeats(graph);
  return graph;
}

/**
 * In a mean run. Undefined if some of them were timed only with a split, or none was timed.
 * @param {GraphNode[]} nodes
 */
function timeOfAll(nodes) {
  const timed = nodes.filter((node) => node.mean_ns !== undefined);
  if (!timed.length || nodes.some((node) => node.timing === "split" && node.mean_ns === undefined))
    return undefined;
  return timed.reduce((sum, node) => sum + Number(node.mean_ns), 0);
}

/** @param {(number | undefined)[]} values */
function greatest(values) {
  return values.reduce((/** @type {number} */ most, value) => Math.max(most, value || 0), 0);
}
