/* The top of the page: what ran, on what, how fast, and where the wall time went. */

const SPEEDS_MAX = 4, LABELLED_PERCENT = 8;
const WALL_PARTS = [
  ["start_up_ns", "start-up", "#d9dee3"], ["graphs_ns", "graphs", "#8ec5f0"],
  ["building_ns", "compiling", "#d8b9ec"], ["host_ns", "the program's own work", "#f5c37d"],
  ["idle_ns", "idle", "#eef1f4"], ["other_ns", "between recorded runs", "#e8e2cf"],
  ["shutdown_ns", "shutdown", "#c3cad1"],
];

/** @param {{phase: string, model?: string}} phase */
function showPhase({ phase, model }) {
  const models = new Set(data.report.phases.map((one) => one.model));
  return model && models.size > 1 ? `${phase} of ${model}` : phase;
}

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} remark
 */
function card(title, figure, remark) {
  const lines = [html("div", [title], "faint"), html("b", [figure]), html("div", [remark], "faint")];
  return html("div", lines, "card");
}

/** @param {Phase} phase */
function speedCard(phase) {
  const { tokens_per_s, runs_per_s = 0, count = 0, median_ns = 0 } = phase, rate = tokens_per_s || runs_per_s;
  return card(showPhase(phase), `${rate.toFixed(rate < 1000 ? 1 : 0)} ${tokens_per_s ? "tokens" : "runs"}/s`,
    `${showCount(count, "run")}, median ${showTime(median_ns)}`);
}

function showWall() {
  const wall = data.report.wall;
  byId("wall-part").hidden = !wall;
  if (!wall) return;
  const parts = WALL_PARTS.map(([key, title, colour]) => {
    const share = 100 * wall[key] / wall.time_ns;
    return { text: `${title} ${Math.round(share)}%`, colour, share };
  }).filter(({ share }) => share >= 0.5);
  // A narrow part has no room for its words, so the heading has them all.
  fill(byId("wall-facts"), [`${showTime(wall.time_ns)}: ${parts.map(({ text }) => text).join(", ")}`]);
  fill(byId("wall"), parts.map(({ text, colour, share }) => {
    const part = Object.assign(html("span", [share >= LABELLED_PERCENT ? text : ""]), { title: text });
    Object.assign(part.style, { flex: `${share} 1 0`, background: colour });
    return part;
  }));
}

function showOverview() {
  const { phases, identity: { models = [], weight_types = [], cpu_offers = [] } } = data.report;
  const working = devices.filter((_, device) => data.periods.devices[device]);
  const machine = [...new Set(working.map((one) => one.description || one.name))];
  const outermost = phases.filter((phase, i) => phase.count && !data.periods.phases[i].is_nested);
  fill(byId("cards"), [
    models.length ? card("model", models.join(", "), weight_types.join(", ")) : "",
    ...outermost.slice(0, SPEEDS_MAX).map(speedCard),
    machine.length ? card("machine", machine.join(", "),
      [data.threads && `threads: ${data.threads}`, cpu_offers.join(" ")].filter(Boolean).join("; ")) : "",
  ]);
  showWall();
}
