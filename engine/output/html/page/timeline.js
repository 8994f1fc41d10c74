/* One run: for each device, a lane of its splits and a lane of its nodes for each queue. */

const LANE_HEIGHT = 24, AXIS_HEIGHT = 22, LABEL_WIDTH = 150, LETTER_WIDTH = 7.5;

/** @typedef {{start: number, length: number, text: string, colour: string, node?: GraphNode}} Span */

/**
 * @param {Graph} graph
 * @param {NonNullable<Graph["run"]>} run
 */
function listLanes(graph, run) {
  /** @type {Map<string, {title: string, spans: Span[]}>} */
  const lanes = new Map();
  /** @type {(device: number | undefined, part: string, span: Omit<Span, "colour">) => void} */
  const add = (device, part, span) => {
    const key = `${device} ${part}`;
    const lane = lanes.get(key) || { title: `${cut(deviceName(device), 11)} ${part}`, spans: [] };
    lanes.set(key, lane);
    lane.spans.push({ ...span, colour: deviceColour(device) });
  };
  for (const [index, start, length] of run.splits)
    add(graph.splits[index].device, "splits", { start, length, text: `split ${index}` });
  for (const [index, start, length] of run.nodes) {
    const node = graph.nodes[index];
    add(workplace(node), node.queue === undefined ? "nodes" : `queue ${node.queue}`,
      { start, length, text: showNode(node), node });
  }
  return [...lanes.keys()].sort().flatMap((key) => lanes.get(key) || []);
}

/**
 * @param {number} from_ns
 * @param {number} to_ns
 * @param {(ns: number) => number} xOf
 * @param {number} height
 */
function drawTimeAxis(from_ns, to_ns, xOf, height) {
  const power = 10 ** Math.floor(Math.log10((to_ns - from_ns) / 8));
  const step = power * ([1, 2, 5].find((factor) => (to_ns - from_ns) / (factor * power) < 11) || 10);
  const [unit, size] = step >= 1e6 ? ["ms", 1e6] : step >= 1e3 ? ["\u00b5s", 1e3] : ["ns", 1];
  const marks = [];
  for (let ns = Math.ceil(from_ns / step) * step; ns < to_ns; ns += step)
    marks.push(svg("line", { x1: xOf(ns), x2: xOf(ns), y1: 0, y2: height, class: "rule" }),
      svg("text", { x: xOf(ns) + 3, y: 13, class: "faint" }, [`${ns / size} ${unit}`]));
  return marks;
}

/**
 * Of the bars within one pixel, only the first is drawn.
 * @param {Span[]} spans
 * @param {number} y
 * @param {(ns: number) => number} xOf
 * @param {Select} reveal
 */
function drawSpans(spans, y, xOf, reveal) {
  const taken = new Set(), edge = byId("timeline").clientWidth;
  return spans.flatMap(({ start, length, text, colour, node }) => {
    const x = Math.max(LABEL_WIDTH, xOf(start)), width = Math.min(edge, xOf(start + length)) - x;
    if (width < 0 || (width < 1 && taken.has(Math.floor(x)))) return [];
    taken.add(Math.floor(x));
    const bar = svg("rect", {
      x, y, width: Math.max(width, 0.5), height: LANE_HEIGHT - 4, fill: colour, class: "bar",
      ...node && { "data-node": node.index },
    }, [tooltip(`${text}: ${showTime(length)}`)]);
    if (node) bar.onclick = () => reveal(node);
    const letters = Math.floor((width - 4) / LETTER_WIDTH);
    return letters < 4 ? [bar] : [bar, svg("text", { x: x + 3, y: y + 14 }, [cut(text, letters)])];
  });
}

/**
 * @param {Graph} graph
 * @param {Select} reveal
 */
function showTimeline(graph, reveal) {
  const element = byId("timeline"), run = graph.run, lanes = run ? listLanes(graph, run) : [];
  const height = lanes.length ? AXIS_HEIGHT + LANE_HEIGHT * lanes.length : 0;
  element.style.height = `${height}px`;
  fill(element, []);
  fill(byId("run-facts"), [!run || !lanes.length ? "this graph has no timed run"
    : `run ${run.number}, a typical one${run.time_ns ? `, of ${showTime(run.time_ns)}` : ""}; ` +
      "drag to pan, and turn the wheel to zoom"]);
  if (!run) return;
  const whole_ns = greatest([100, run.time_ns,
    ...[...run.splits, ...run.nodes].map(([, start, length]) => start + length)]);
  let from_ns = 0, shown_ns = whole_ns;
  const nsPerPixel = () => shown_ns / Math.max(1, element.clientWidth - LABEL_WIDTH);
  const draw = () => {
    from_ns = Math.max(0, Math.min(from_ns, whole_ns - shown_ns));
    const scale = nsPerPixel(), xOf = (/** @type {number} */ ns) => LABEL_WIDTH + (ns - from_ns) / scale;
    fill(element, [
      ...drawTimeAxis(from_ns, from_ns + shown_ns, xOf, height),
      ...lanes.flatMap(({ title, spans }, i) => [
        svg("text", { x: 0, y: AXIS_HEIGHT + i * LANE_HEIGHT + 14 }, [title]),
        ...drawSpans(spans, AXIS_HEIGHT + i * LANE_HEIGHT, xOf, reveal),
      ]),
    ]);
  };
  steer(element, (dx) => {
    from_ns -= dx * nsPerPixel();
    draw();
  }, (factor, x) => {
    const pixels = Math.max(0, x - LABEL_WIDTH), at_ns = from_ns + pixels * nsPerPixel();
    shown_ns = Math.max(100, Math.min(whole_ns, shown_ns / factor));
    from_ns = at_ns - pixels * nsPerPixel();
    draw();
  });
  draw();
}
