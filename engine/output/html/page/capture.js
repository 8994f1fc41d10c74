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
function linkNodes({ nodes, operands, order, guesses, implied }) {
  const guessed = new Set(guesses);
  for (const operand of operands) operand.readers = [];
  for (const node of nodes) Object.assign(node, { sources: [], guesses: [], isDrawn: false });
  for (const node of order.map((index) => nodes[index])) {
    const inputs = node.inputs || [], leftOut = implied[node.index] || [];
    const earlier = (node.after || []).filter((_, i) => !leftOut.includes(inputs.length + i))
      .map((index) => nodes[index]);
    const certain = new Set(earlier);
    inputs.map((index) => operands[index]).forEach((operand, position) => {
      operand.readers.push(node);
      if (!operand.producer || leftOut.includes(position)) return;
      earlier.push(operand.producer);
      if (!guessed.has(operand.index)) certain.add(operand.producer);
    });
    node.sources = [...new Set(earlier.flatMap((one) => one.isDrawn ? [one] : one.sources))];
    node.guesses = earlier.filter((one) => !certain.has(one));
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
  for (const extra of [...packed.extras, ...packed.changes || []])
    Object.assign(graph.nodes[extra.index], extra);
  for (const split of graph.splits) split.sharers = [];
  /* BLAS refuses most ops, and that is no fault. */
  const fellBack = data.report.fallbacks.some((fallback) => fallback.graphs.includes(graph.id));
  for (const node of graph.nodes) {
    node.isRefused = fellBack && node.fallback === "unsupported";
    if (node.timing === "split" && !node.timed_runs && node.split !== undefined)
      (node.timedWith = graph.splits[node.split]).sharers.push(node);
    if (node.time_ns === undefined || !node.timed_runs) continue;
    node.mean_ns = node.time_ns / node.timed_runs;
    if (graph.time_ns) node.share = 100 * node.time_ns / graph.time_ns;
  }
  linkNodes(graph);
  fillRepeats(graph);
  return graph;
}

/**
 * In a mean run. Undefined if they share a split's time with other nodes, or none was timed.
 * @param {GraphNode[]} nodes
 */
function timeOfAll(nodes) {
  const own = new Set(nodes), splits = [...new Set(nodes.flatMap((node) => node.timedWith || []))];
  if (splits.some((split) => !split.timed_runs || split.sharers.some((node) => !own.has(node))))
    return undefined;
  const times_ns = [...nodes.flatMap((node) => node.mean_ns === undefined ? [] : node.mean_ns),
    ...splits.map((split) => Number(split.time_ns) / Number(split.timed_runs))];
  return times_ns.length ? times_ns.reduce((sum, time_ns) => sum + time_ns) : undefined;
}

/** @param {(number | undefined)[]} values */
function greatest(values) {
  return values.reduce((/** @type {number} */ most, value) => Math.max(most, value || 0), 0);
}
