/* Places boxes in rows, from top to bottom. Each stretch has rows of its own, so that a frame can
 * go around it. All long edges from one box share a lane between the other boxes. */

const ROW_GAP = 22, SLOT_GAP = 14, FRAME_HEAD = 24, FRAME_PADDING = 12;
/* Beyond this, long edges go straight. */
const LANE_SLOTS_MAX = 40000;

/**
 * Returns the number of rows.
 * @param {Stretch[]} stretches
 */
function rankBoxes(stretches) {
  let top = 0;
  for (const { boxes } of stretches) {
    for (const box of boxes)
      box.rank = Math.max(top, greatest(box.sources.map((source) => source.rank + 1)));
    /* What depends on nothing sits just above its first reader. */
    const lowest = new Map();
    for (const box of boxes)
      for (const source of box.sources)
        lowest.set(source, Math.min(box.rank - 1, lowest.has(source) ? lowest.get(source) : Infinity));
    for (const box of boxes)
      if (!box.sources.length && lowest.has(box)) box.rank = lowest.get(box);
    top = greatest(boxes.map((box) => box.rank)) + 1;
  }
  return top;
}

/**
 * Returns for each box its own slot, and then those of its lane.
 * @param {Box[]} boxes
 * @param {Slot[][]} rows
 */
function makeSlots(boxes, rows) {
  /** @type {Map<Box, Slot[]>} */
  const chains = new Map();
  let laneSlots = 0;
  /** @type {(rank: number, width: number, above: Slot[]) => Slot} */
  const add = (rank, width, above) => {
    const slot = { x: 0, width, above, below: [] };
    for (const other of above) other.below.push(slot);
    rows[rank].push(slot);
    return slot;
  };
  for (const box of boxes) {
    const above = box.sources.map((source) => {
      const chain = chains.get(source) || [], length = box.rank - source.rank;
      for (; chain.length < length && laneSlots < LANE_SLOTS_MAX; laneSlots++)
        chain.push(add(source.rank + chain.length, 0, chain.slice(-1)));
      return chain[Math.min(length, chain.length) - 1];
    });
    chains.set(box, [add(box.rank, box.width, above)]);
  }
  return chains;
}

/**
 * Puts each slot as near to its neighbours' mean as the others in its row allow. A slight pull to
 * the middle keeps a long graph from drifting sideways.
 * @param {Slot[]} row
 * @param {"above" | "below"} side
 */
function settleRow(row, side) {
  for (const slot of row) {
    const others = slot[side];
    if (others.length) slot.x = others.reduce((sum, other) => sum + other.x, 0) / others.length;
    slot.x *= slot.width ? 0.8 : 1;
  }
  row.sort((a, b) => a.x - b.x);
  /** Slots that touch, with the weighted sum of where each wants the group to begin. */
  const groups = [];
  for (const slot of row) {
    const weight = slot.width ? 4 : 1, width = slot.width + SLOT_GAP;
    let group = { count: 1, weight, width, wish: weight * (slot.x - width / 2) };
    for (let last; (last = groups[groups.length - 1]) &&
         last.wish / last.weight + last.width > group.wish / group.weight; groups.pop())
      group = {
        count: last.count + group.count, weight: last.weight + group.weight,
        width: last.width + group.width, wish: last.wish + group.wish - group.weight * last.width,
      };
    groups.push(group);
  }
  let next = 0;
  for (const group of groups) {
    let left = group.wish / group.weight;
    for (const slot of row.slice(next, next += group.count)) {
      slot.x = left + (slot.width + SLOT_GAP) / 2;
      left += slot.width + SLOT_GAP;
    }
  }
}

/**
 * Returns the top and the bottom of each row.
 * @param {Stretch[]} stretches
 * @param {number} count
 */
function stackRows(stretches, count) {
  const heights = new Array(count).fill(0), gaps = new Array(count + 1).fill(ROW_GAP);
  let first = 0, y = 0;
  for (const { open, boxes } of stretches) {
    for (const box of boxes) heights[box.rank] = Math.max(heights[box.rank], box.height);
    if (open) gaps[first] += FRAME_HEAD + FRAME_PADDING;
    first = greatest(boxes.map((box) => box.rank)) + 1;
    if (open) gaps[first] += FRAME_PADDING;
  }
  return heights.map((height, rank) => ({ top: y += gaps[rank], bottom: y += height }));
}

/**
 * @param {Area[]} areas
 * @param {number} margin
 * @returns {Area}
 */
function around(areas, margin) {
  let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
  for (const { x, y, width, height } of areas.length ? areas : [newBox()]) {
    [left, right] = [Math.min(left, x), Math.max(right, x + width)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y + height)];
  }
  return {
    x: left - margin, y: top - margin,
    width: right - left + 2 * margin, height: bottom - top + 2 * margin,
  };
}

/** @type {(x: number, y: number, toX: number, toY: number) => string} */
function bend(x, y, toX, toY) {
  const middle = (y + toY) / 2;
  return `M${x} ${y}C${x} ${middle} ${toX} ${middle} ${toX} ${toY}`;
}

/**
 * @param {Box[]} boxes
 * @param {Map<Box, Slot[]>} chains
 * @param {{top: number, bottom: number}[]} rows
 */
function routeEdges(boxes, chains, rows) {
  /** @type {Pick<Layout, "edges" | "guesses">} */
  const { edges, guesses } = { edges: [], guesses: [] };
  /** For each box, the last rank that a certain edge from it reaches. */
  const reach = new Map();
  for (const box of boxes)
    for (const source of box.certain) reach.set(source, Math.max(box.rank, reach.get(source) || 0));
  for (const box of boxes) {
    const chain = chains.get(box) || [], x = chain[0].x;
    chain.slice(1).forEach((slot, i) => {
      const rank = box.rank + i + 1, row = rows[rank];
      (rank < reach.get(box) ? edges : guesses)
        .push(bend(chain[i].x, rows[rank - 1].bottom, slot.x, row.top) + `V${row.bottom}`);
    });
    for (const source of box.sources) {
      const lane = chains.get(source) || [], last = Math.min(box.rank - source.rank, lane.length) - 1;
      (box.certain.has(source) ? edges : guesses)
        .push(bend(lane[last].x, rows[source.rank + last].bottom, x, box.y - 4) + "m-3 -3l3 6l3 -6");
    }
  }
  return { edges, guesses };
}

/**
 * Sets each box's place.
 * @param {Stretch[]} stretches
 * @returns {Layout}
 */
function layOut(stretches) {
  const boxes = stretches.flatMap((stretch) => stretch.boxes);
  /** @type {Slot[][]} */
  const slots = Array.from({ length: rankBoxes(stretches) }, () => []);
  const chains = makeSlots(boxes, slots), rows = stackRows(stretches, slots.length);
  for (const row of slots) settleRow(row, "above");
  for (const row of [...slots].reverse()) settleRow(row, "below");
  for (const row of slots) settleRow(row, "above");
  for (const [box, [slot]] of chains)
    Object.assign(box, { x: slot.x - box.width / 2, y: rows[box.rank].top });
  const frames = stretches.flatMap(({ open, boxes: own }) => {
    const { x, y, width, height } = around(own, FRAME_PADDING), lanes = 2 * SLOT_GAP;
    return !open ? [] : [{
      x: x - lanes, y: y - FRAME_HEAD, width: width + 2 * lanes, height: height + FRAME_HEAD, repeat: open,
    }];
  });
  return { ...routeEdges(boxes, chains, rows), frames, area: around([...boxes, ...frames], 16) };
}
