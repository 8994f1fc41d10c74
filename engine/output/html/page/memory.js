/* The bytes alive at each node, and the tensors that make the peak. */

const CURVE_HEIGHT = 170, CURVE_LEFT = 80, CURVE_TOP = 12, CURVE_FOOT = 20;

/**
 * @param {Graph} graph
 * @param {NonNullable<Graph["memory"]>} memory
 * @param {Select} reveal
 */
function drawCurve(graph, { live_bytes, peak_bytes, peak_node }, reveal) {
  const element = byId("memory"), right = element.clientWidth - 8, floor = CURVE_HEIGHT - CURVE_FOOT;
  const step = (right - CURVE_LEFT) / live_bytes.length;
  const yOf = (/** @type {number} */ bytes) => floor - (floor - CURVE_TOP) * bytes / peak_bytes;
  const steps = live_bytes.map((bytes, i) => `V${yOf(bytes)}H${CURVE_LEFT + (i + 1) * step}`);
  const hint = svg("text", { x: CURVE_LEFT, y: CURVE_HEIGHT - 4, class: "faint" },
    ["the nodes in the order in which they run"]);
  fill(element, [
    ...[0, peak_bytes / 2, peak_bytes].flatMap((bytes) => [
      svg("line", { x1: CURVE_LEFT, x2: right, y1: yOf(bytes), y2: yOf(bytes), class: "rule" }),
      svg("text", { x: CURVE_LEFT - 6, y: yOf(bytes) + 4, "text-anchor": "end", class: "faint" },
        [showBytes(bytes)]),
    ]),
    svg("path", { d: `M${CURVE_LEFT} ${floor}${steps.join("")}V${floor}`, class: "curve" }),
    svg("circle", {
      cx: CURVE_LEFT + (graph.order.indexOf(peak_node) + 0.5) * step, cy: CURVE_TOP, r: 4, class: "peak",
    }),
    hint,
  ]);
  /** @param {MouseEvent} event */
  const placeOf = (event) => Math.max(0, Math.min(live_bytes.length - 1,
    Math.floor((event.clientX - element.getBoundingClientRect().left - CURVE_LEFT) / step)));
  element.onclick = (event) => reveal(graph.nodes[graph.order[placeOf(event)]]);
  element.onmousemove = (event) => fill(hint, [
    `${showBytes(live_bytes[placeOf(event)])} at ${showNode(graph.nodes[graph.order[placeOf(event)]])}`]);
}

/**
 * @param {Graph} graph
 * @param {Select} reveal
 */
function showMemory(graph, reveal) {
  const memory = graph.memory;
  byId("memory").style.height = `${memory ? CURVE_HEIGHT : 0}px`;
  fill(byId("memory-facts"), [!memory ? "this graph has no intermediate tensors of known size"
    : `intermediate tensors peak at ${showBytes(memory.peak_bytes)}, ` +
      `at ${showNode(graph.nodes[memory.peak_node])}; weights and state are left out`]);
  fill(byId("alive"), []);
  if (!memory) return;
  drawCurve(graph, memory, reveal);
  const alive = memory.alive.map(([index, bytes]) => ({ ...graph.operands[index], bytes }));
  showTable(byId("alive"), alive, [
    { title: "alive at the peak", value: (one) => one.name || `operand ${one.index}` },
    { title: "type and shape", value: showShaped },
    { title: "role", value: (one) => one.role },
    { title: "size", value: (one) => one.bytes, show: showBytes },
    { title: "offset", value: (one) => one.offset, show: String },
  ], (one) => one.producer && reveal(one.producer));
}
