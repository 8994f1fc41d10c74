/* Tables that a click on a heading sorts. */

/* More are drawn on request. */
const ROWS_AT_FIRST = 200;

/**
 * Rows without a value come last, whichever way it sorts.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {number} direction
 */
function sortRows(rows, column, direction) {
  const texts = new Intl.Collator("en", { numeric: true });
  return [...rows].sort((left, right) => {
    const a = column.value(left), b = column.value(right);
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return direction * (column.show ? Number(a) - Number(b) : texts.compare(String(a), String(b)));
  });
}

/**
 * @template Row
 * @param {HTMLElement} place
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns those with no value are left out
 * @param {(row: Row) => void} [choose]
 */
function showTable(place, rows, allColumns, choose) {
  const columns = allColumns.filter((column) => rows.some((row) => column.value(row) !== undefined));
  /** @type {Column<Row> | undefined} */
  let sorted;
  let direction = 1, limit = ROWS_AT_FIRST;
  /** @param {Column<Row>} column */
  const heading = (column) => {
    const cell = html("th", [button(column.title, () => {})], column.show ? "number" : "");
    cell.onclick = () => {
      direction = sorted === column ? -direction : column.show ? -1 : 1;
      sorted = column;
      draw();
    };
    if (sorted === column) cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    return cell;
  };
  /** @param {Row} row */
  const line = (row) => html("tr", columns.map(({ value, show }, i) => {
    const own = value(row), text = own === undefined ? "" : show ? show(Number(own)) : String(own);
    return html("td", [choose && !i ? button(text, () => choose(row), "link") : text],
      show ? "number" : "");
  }));
  function draw() {
    const shown = (sorted ? sortRows(rows, sorted, direction) : rows).slice(0, limit);
    fill(place, [
      html("table", [html("thead", [html("tr", columns.map(heading))]), html("tbody", shown.map(line))]),
      rows.length <= limit ? "" : button(`Show all ${rows.length} rows`, () => {
        limit = Infinity;
        draw();
      }),
    ]);
  }
  draw();
}

/**
 * Shows the first at once.
 * @param {HTMLElement} place
 * @param {[string, () => void][]} choices titles, and what draws each
 */
function showTabs(place, choices) {
  const tabs = choices.map(([title, draw], chosen) => button(title, () => {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(i === chosen)));
    draw();
  }));
  fill(place, tabs);
  tabs[0].click();
}

/** @param {{global_size?: number[], local_size?: number[]}} row */
function showWorkSize({ global_size, local_size }) {
  return global_size && `${global_size.join("\u00d7")} work-items` +
    (local_size ? ` in groups of ${local_size.join("\u00d7")}` : "");
}

/** @param {TimeRow} row */
function showForm(row) {
  const { inputs = [], result, work_items } = row;
  if (work_items) return showWorkSize(row) || showCount(work_items, "work-item");
  return [inputs.map(showShaped).join(", "), result && showShaped(result)]
    .filter(Boolean).join(" \u2192 ") || undefined;
}

/** @type {Column<TimeRow>[]} */
const TIME_COLUMNS = [
  { title: "op", value: (row) => row.whole_splits ? `${row.op || "several"} (whole splits)` : row.op },
  { title: "program", value: (row) => row.program, show: String },
  { title: "device", value: (row) => row.device },
  { title: "types and shapes", value: showForm },
  { title: "block", value: (row) => row.block },
  { title: "graph", value: (row) => row.graph, show: String },
  { title: "layer", value: (row) => row.layer, show: String },
  { title: "share", value: (row) => row.share, show: showShare },
  { title: "time", value: (row) => row.time_ns, show: showTime },
  { title: "count", value: (row) => row.count, show: String },
  { title: "mean", value: (row) => row.mean_ns, show: showTime },
  { title: "median", value: (row) => row.median_ns, show: showTime },
  { title: "p95", value: (row) => row.p95_ns, show: showTime },
  { title: "max", value: (row) => row.max_ns, show: showTime },
  { title: "GB/s", value: (row) => row.gb_per_s, show: (rate) => rate.toFixed(1) },
  { title: "GFLOP/s", value: (row) => row.gflop_per_s, show: (rate) => rate.toFixed(1) },
];

/** @type {Column<GraphNode>[]} */
const NODE_COLUMNS = [
  { title: "node", value: showNode },
  { title: "index", value: (node) => node.index, show: String },
  { title: "layer", value: (node) => node.layer, show: String },
  { title: "device", value: (node) => deviceName(node.device) },
  { title: "site", value: (node) => node.site },
  { title: "fallback", value: (node) => node.fallback },
  { title: "timing", value: (node) => node.timing },
  { title: "each run", value: (node) => node.mean_ns, show: showTime },
  { title: "share", value: (node) => node.share, show: showShare },
  { title: "before", value: (node) => node.before_ns, show: showTime },
  { title: "change", value: (node) => node.change },
];

/**
 * @param {Graph} graph
 * @param {Select} reveal
 */
function showTimes(graph, reveal) {
  const place = Number(inputById("phase").value);
  const phase = chosenSpan ? phaseWithin(place, chosenSpan) : data.report.phases[place];
  const { count, time_ns = 0, median_ns, p95_ns = 0, unaccounted_ns } = phase || {};
  fill(byId("phase-facts"), [(!count ? "no runs" : `${showTime(time_ns)} in ${showCount(count, "run")}`) +
    (median_ns ? `; median ${showTime(median_ns)}, p95 ${showTime(p95_ns)}` : "") + (!chosenSpan ? ""
    : ` from ${showMoment(startOfPeriod(chosenSpan.first))}` +
      ` to ${showMoment(startOfPeriod(chosenSpan.end))}; a click on the plot shows all again`)]);
  const rest = !unaccounted_ns ? []
    : [{ op: "(in no node)", time_ns: unaccounted_ns, share: 100 * unaccounted_ns / time_ns }];
  const tables = !phase ? {} : {
    "By op": [...phase.ops, ...rest], "By shape": phase.shapes, "By layer": phase.layers,
    "By block": phase.blocks,
  };
  /** @type {[string, () => void][]} */
  const choices = Object.entries(tables).filter(([, rows]) => rows.length)
    .map(([title, rows]) => [title, () => showTable(byId("times"), rows, TIME_COLUMNS)]);
  showTabs(byId("table-tabs"), [...choices, [`Nodes of graph ${graph.id}${chosenSpan ? ", in all runs" : ""}`,
    () => showTable(byId("times"), graph.nodes.filter((node) => node.isDrawn), NODE_COLUMNS, reveal)]]);
}
