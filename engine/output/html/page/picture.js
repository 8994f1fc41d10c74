/* Draws a folded graph. */

const UNTIMED_COLOUR = "#e4e7ea";

/**
 * @typedef {object} Look
 * @property {string} colourBy
 * @property {number} slowestNode_ns
 * @property {number} slowestRepeat_ns
 * @property {Set<GraphNode>} matches
 * @property {Select} select
 * @property {(repeat: Repeat) => void} toggle
 */

/**
 * By the root, or one slow node would leave all others white.
 * @param {number | undefined} time_ns
 * @param {number} most_ns
 */
function heatColour(time_ns, most_ns) {
  const steps = data.heat_colours.length - 1;
  return time_ns === undefined ? UNTIMED_COLOUR
    : data.heat_colours[Math.round(steps * Math.sqrt(time_ns / (most_ns || 1)))];
}

/**
 * @param {GraphNode} node
 * @param {Look} look
 */
function plainColour(node, look) {
  return look.colourBy === "change" ? changeColour(node) : deviceColour(workplace(node));
}

/**
 * @param {Box} box
 * @param {string} first
 * @param {string} second
 */
function drawLines({ x, y }, first, second) {
  return [svg("text", { x: x + BOX_PADDING, y: y + 16, class: "strong" }, [first]),
    svg("text", { x: x + BOX_PADDING, y: y + 31 }, [second])];
}

/**
 * @param {Box} box
 * @param {GraphNode} node
 * @param {Look} look
 */
function drawNode(box, node, look) {
  const { x, y, width, height } = box;
  const colour = look.colourBy === "time" ? heatColour(node.mean_ns, look.slowestNode_ns)
    : plainColour(node, look);
  const marks = (node.isRefused ? " fallback" : "") + (look.matches.has(node) ? " match" : "");
  const group = svg("g", { class: `node ${node.kind}${marks}`, "data-node": node.index }, [
    tooltip(`${showNode(node)} on ${deviceName(node.device)}`),
    svg("rect", { x, y, width, height, rx: 5, fill: colour }),
    ...drawLines(box, cut(showNode(node), 21), showNodeTime(node)),
  ]);
  group.onclick = () => look.select(node);
  return group;
}

/**
 * Unless by time, it has a stripe for each colour, as high as its part of the nodes.
 * @param {Repeat} repeat
 * @param {{x: number, y: number}} corner
 * @param {Look} look
 */
function drawCell(repeat, { x, y }, look) {
  const time_ns = timeOfAll(repeat.nodes), side = CELL - 3;
  const parts = new Map();
  for (const node of repeat.nodes) {
    const colour = look.colourBy === "time" ? heatColour(time_ns, look.slowestRepeat_ns)
      : plainColour(node, look);
    parts.set(colour, (parts.get(colour) || 0) + side / repeat.nodes.length);
  }
  let top = y;
  const marks = (repeat.nodes.some((node) => look.matches.has(node)) ? " match" : "") +
    (repeat.nodes.some((node) => node.isRefused) ? " fallback" : "");
  const cell = svg("g", { class: `cell${marks}` }, [
    tooltip(showRepeats([repeat]) + (time_ns === undefined ? "" : `: ${showTime(time_ns)}`)),
    ...[...parts].map(([colour, height]) =>
      svg("rect", { x, y: (top += height) - height, width: side, height, fill: colour })),
    svg("rect", { x, y, width: side, height: side, class: "outline" }),
    svg("text", { x: x + side / 2, y: y + 15, "text-anchor": "middle" },
      [repeat.number < 100 ? String(repeat.number) : ""]),
  ]);
  cell.onclick = (event) => {
    event.stopPropagation();
    look.toggle(repeat);
  };
  return cell;
}

/**
 * @param {Box} box
 * @param {Look} look
 */
function drawClosed(box, look) {
  const { x, y, width, height, closed } = box;
  const time_ns = timeOfAll(closed.flatMap((repeat) => repeat.nodes));
  const facts = showCount(closed[0].nodes.length, "node") + (closed.length > 1 ? " each" : "") +
    (time_ns === undefined ? "" : `, ${showTime(time_ns)} in all`);
  const group = svg("g", { class: "layers" }, [
    svg("rect", { x, y, width, height, rx: 5, class: "box" }),
    ...drawLines(box, `\u25b8 ${showRepeats(closed)}`, facts),
    ...closed.map((repeat, i) => drawCell(repeat, {
      x: x + BOX_PADDING + CELL * (i % CELLS_IN_ROW),
      y: y + NODE_HEIGHT + 2 + CELL * Math.floor(i / CELLS_IN_ROW),
    }, look)),
  ]);
  group.onclick = () => look.toggle(closed[0]);
  return group;
}

/**
 * @param {Layout["frames"][0]} frame
 * @param {Look} look
 */
function drawFrame({ x, y, width, height, repeat }, look) {
  const time_ns = timeOfAll(repeat.nodes);
  const head = svg("rect", { x, y, width, height: FRAME_HEAD, class: "head" }, [tooltip("Close")]);
  head.onclick = () => look.toggle(repeat);
  return svg("g", { class: "frame" }, [
    svg("rect", { x, y, width, height, class: "area" }), head,
    svg("text", { x: x + BOX_PADDING, y: y + 16, class: "strong" },
      [`\u25be ${showRepeats([repeat])}${time_ns === undefined ? "" : `, ${showTime(time_ns)}`}`]),
  ]);
}

/**
 * @param {Stretch[]} stretches
 * @param {Layout} layout
 * @param {Look} look
 */
function drawPicture(stretches, layout, look) {
  fill(byId("scene"), [
    ...layout.frames.map((frame) => drawFrame(frame, look)),
    svg("path", { d: layout.edges.join(""), class: "edge" }),
    svg("path", { d: layout.guesses.join(""), class: "edge guess" }),
    ...stretches.flatMap((stretch) => stretch.boxes)
      .map((box) => box.node ? drawNode(box, box.node, look) : drawClosed(box, look)),
  ]);
}

/**
 * @param {Graph} graph
 * @param {Look} look
 */
function drawLegend(graph, look) {
  const most_ns = look.slowestNode_ns;
  const changes = new Set(graph.nodes.map((node) => node.change));
  const keys = look.colourBy === "change"
    ? [...Object.entries(CHANGE_COLOURS).filter(([change]) => changes.has(change)),
      ["no change beyond the noise", UNCHANGED_COLOUR]]
    : look.colourBy === "time"
    ? [...[most_ns / 100, most_ns / 10, most_ns].map((ns) => [showTime(ns), heatColour(ns, most_ns)]),
      ["no time of its own", UNTIMED_COLOUR]]
    : [...new Set(graph.nodes.filter((node) => node.isDrawn).map(workplace))]
      .map((device) => [cut(deviceName(device), 32), deviceColour(device)]);
  fill(byId("legend"), keys.map(([text, colour]) => {
    const key = html("span", [text]);
    key.style.background = colour;
    return key;
  }));
  if (graph.nodes.some((node) => node.guesses.length))
    byId("legend").append(html("span", ["dashed edge: the kernel may not write that buffer"]));
  if (graph.nodes.some((node) => node.isRefused))
    byId("legend").append(html("span", ["unsupported by the device"], "fallback"));
}
