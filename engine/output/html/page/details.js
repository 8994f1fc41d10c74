/* All that is known of one node. */

const FIELDS_SHOWN_OTHERWISE = new Set(["op", "name", "inputs", "outputs", "sources", "guesses",
  "isDrawn", "isRefused", "repeat", "timedWith", "works_on", "mean_ns", "share",
  "queued_ns", "submitted_ns", "start_ns", "end_ns"]);
const READERS_MAX = 8;

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {string}
 */
function showField(name, value) {
  if (Array.isArray(value)) return value.map((one) => showField(name, one)).join(", ");
  if (typeof value !== "number") return String(value);
  if (name === "device") return deviceName(value);
  if (name.endsWith("_ns")) return showTime(value);
  return name.endsWith("bytes") ? showBytes(value) : String(value);
}

/**
 * @param {Operand} operand
 * @param {GraphNode[]} linked
 * @param {string} preposition
 * @param {Select} reveal
 */
function describeOperand(operand, linked, preposition, reveal) {
  const buffer = operand.buffer === undefined ? undefined : buffers[operand.buffer];
  const facts = [
    showShaped(operand), operand.bytes !== undefined && showBytes(operand.bytes), operand.role,
    buffer && buffer.name && `in ${buffer.name}`,
    operand.offset !== undefined && `offset ${operand.offset}`,
  ];
  return html("p", [
    html("b", [operand.name || `operand ${operand.index}`]), " ",
    html("span", [facts.filter(Boolean).join(", ")], "faint"),
    ...linked.slice(0, READERS_MAX).map((node) =>
      html("div", [button(`${preposition} ${showNode(node)}`, () => reveal(node), "link")])),
  ]);
}

/**
 * @param {Graph} graph
 * @param {GraphNode | undefined} node
 * @param {Select} reveal
 */
function drawDetails(graph, node, reveal) {
  if (!node) {
    fill(byId("details"), [html("p", ["Click a node for its details, or a layer to open it. " +
      "Drag to pan, and turn the wheel to zoom."], "faint")]);
    return;
  }
  const fields = [["each run", showNodeTime(node)], ...Object.entries(node)
    .filter(([name]) => !FIELDS_SHOWN_OTHERWISE.has(name))
    .map(([name, value]) => [name, showField(name, value)])];
  const inputs = (node.inputs || []).map((index) => graph.operands[index]);
  const outputs = (node.outputs || []).map((index) => graph.operands[index]);
  fill(byId("details"), [
    html("h3", [showNode(node)]),
    html("dl", fields.flatMap(([name, text]) => text ? [html("dt", [name]), html("dd", [text])] : [])),
    html("h4", ["Inputs"]),
    ...inputs.map((one) => describeOperand(one, one.producer ? [one.producer] : [], "from", reveal)),
    html("h4", ["Outputs"]),
    ...outputs.map((one) => describeOperand(one, one.readers, "to", reveal)),
  ]);
}
