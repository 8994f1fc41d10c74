/* Decides which boxes stand for a graph's nodes. Closed repeats in a row share one box if they are
 * alike, and have a cell in it each. */

const NODE_WIDTH = 190, NODE_HEIGHT = 38, CELL = 24, CELLS_IN_ROW = 16, BOX_PADDING = 10;

/**
 * @param {GraphNode} [node]
 * @returns {Box}
 */
function newBox(node) {
  return {
    node, closed: [], sources: [], certain: new Set(), width: NODE_WIDTH, height: NODE_HEIGHT,
    rank: 0, x: 0, y: 0,
  };
}

/**
 * @param {Stretch[]} stretches
 * @param {Repeat} repeat
 */
function boxForClosed(stretches, repeat) {
  let box = stretches.length ? stretches[stretches.length - 1].boxes[0] : undefined;
  const previous = box && box.closed[box.closed.length - 1];
  if (previous === repeat) return /** @type {Box} */ (box);
  if (!box || !previous || repeat.likeness === undefined || previous.likeness !== repeat.likeness) {
    box = newBox();
    stretches.push({ boxes: [box] });
  }
  box.closed.push(repeat);
  box.width = CELL * CELLS_IN_ROW + 2 * BOX_PADDING;
  box.height = NODE_HEIGHT + CELL * Math.ceil(box.closed.length / CELLS_IN_ROW) + BOX_PADDING;
  return box;
}

/**
 * @param {Stretch[]} stretches
 * @param {GraphNode} node
 */
function boxForNode(stretches, node) {
  const last = stretches[stretches.length - 1], box = newBox(node);
  if (last && last.boxes[0].node && last.open === node.repeat) last.boxes.push(box);
  else stretches.push({ open: node.repeat, boxes: [box] });
  return box;
}

/**
 * @param {Graph} graph
 * @param {Set<Repeat>} open
 */
function fold(graph, open) {
  /** @type {Stretch[]} */
  const stretches = [];
  /** @type {Map<GraphNode, Box>} */
  const boxes = new Map();
  for (const node of graph.order.map((index) => graph.nodes[index])) {
    if (!node.isDrawn) continue;
    const box = node.repeat && !open.has(node.repeat)
      ? boxForClosed(stretches, node.repeat) : boxForNode(stretches, node);
    boxes.set(node, box);
    for (const one of node.sources) {
      const source = boxes.get(one);
      if (!source || source === box) continue;
      if (!box.sources.includes(source)) box.sources.push(source);
      if (!node.guesses.includes(one)) box.certain.add(source);
    }
  }
  return { stretches, boxes };
}
