/* The time of the runs over the capture, and a track for each device. Dragging chooses a span. */

const PLOT_LEFT = 110, PLOT_HEIGHT = 170, PLOT_TOP = 8, TRACK_HEIGHT = 22, PLOTTED_PHASES_MAX = 6;
const PHASE_COLOURS = ["#0b62c4", "#c2570c", "#2a7d4f", "#8e24aa", "#8a6d00", "#00838f"];

/** @type {PeriodSpan | undefined} */
let chosenSpan;

/** @param {number} period */
function startOfPeriod(period) {
  return data.periods.start_ns + period * data.periods.length_ns;
}

/**
 * Long spans read better in minutes and hours.
 * @param {number} ns
 */
function showMoment(ns) {
  const whole_ns = startOfPeriod(data.periods.count);
  if (whole_ns >= 72e11) return `${(ns / 36e11).toFixed(2)} h`;
  if (whole_ns >= 18e10) return `${(ns / 6e10).toFixed(2)} min`;
  return whole_ns >= 2e9 ? `${(ns / 1e9).toFixed(2)} s` : `${(ns / 1e6).toFixed(1)} ms`;
}

/**
 * A run counts in the period in which it began. This spreads times over the periods that it lasted.
 * @param {number[]} times_ns for each period
 */
function spreadOverRuns(times_ns) {
  const spread = times_ns.map(() => 0), phases = plottedPhases();
  times_ns.forEach((time_ns, first) => {
    const runs_ns = phases.reduce((sum, { runs }) => sum + runs.time_ns[first], 0);
    const periods = Math.max(1, runs_ns / data.periods.length_ns);
    for (let i = 0; i < periods && first + i < spread.length; i++)
      spread[first + i] += time_ns * Math.min(1, periods - i) / periods;
  });
  return spread;
}

function plottedPhases() {
  return data.periods.phases.flatMap(({ runs, is_nested }, i) => !runs || is_nested ? []
    : [{ runs, title: showPhase(data.report.phases[i]) }]).slice(0, PLOTTED_PHASES_MAX);
}

/**
 * A dot is the mean of a period's runs, and its line reaches up to the longest. The scale is
 * logarithmic, since one phase's runs can be a thousand times as long as another's.
 * @param {(period: number) => number} xOf
 */
function drawRuns(xOf) {
  const dots = plottedPhases().flatMap(({ runs, title }, place) => runs.count.flatMap((count, period) =>
    !count || !runs.time_ns[period] ? [] : [{
      period, count, title, colour: PHASE_COLOURS[place], mean_ns: runs.time_ns[period] / count,
      longest_ns: (runs.longest_ns || [])[period],
    }]));
  const low = Math.log10(Math.min(...dots.map((dot) => dot.mean_ns)) / 1.5);
  const high = Math.log10(greatest(dots.map((dot) => Math.max(dot.longest_ns, dot.mean_ns))) * 1.2);
  const yOf = (/** @type {number} */ ns) =>
    PLOT_HEIGHT - (PLOT_HEIGHT - PLOT_TOP) * (Math.log10(ns) - low) / (high - low);
  const marks = [];
  for (let power = Math.floor(low); power < high; power++)
    for (const factor of high - low > 3 ? [1] : high - low > 0.8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7])
      marks.push(factor * 10 ** power);
  return [
    ...marks.filter((ns) => Math.log10(ns) >= low && Math.log10(ns) <= high).flatMap((ns) => [
      svg("line", { x1: PLOT_LEFT, x2: xOf(data.periods.count), y1: yOf(ns), y2: yOf(ns), class: "rule" }),
      svg("text", { x: PLOT_LEFT - 6, y: yOf(ns) + 4, "text-anchor": "end", class: "faint" }, [showTime(ns)]),
    ]),
    ...dots.flatMap(({ period, count, title, colour, mean_ns, longest_ns }) => {
      const x = xOf(period + 0.5), y = yOf(mean_ns), top = yOf(Math.max(longest_ns, mean_ns));
      const words = `${showCount(count, "run")} of ${showTime(mean_ns)}, the longest ${showTime(longest_ns)}`;
      return [
        svg("line", { x1: x, x2: x, y1: y, y2: top, stroke: colour, opacity: 0.4 }),
        svg("circle", { cx: x, cy: y, r: 3, fill: colour }, [tooltip(`${title}: ${words}`)]),
      ];
    }),
  ];
}

/**
 * Work counts in the period in which its run began, so what does not fit goes on in the next.
 * @param {number} device
 * @param {number} top
 * @param {(period: number) => number} xOf
 */
function drawTrack(device, top, xOf) {
  const { length_ns, count, devices: busy } = data.periods, height = TRACK_HEIGHT - 4;
  let carried_ns = 0;
  const steps = spreadOverRuns(/** @type {PeriodSums} */ (busy[device]).time_ns).map((time_ns, period) => {
    const own_ns = Math.min(length_ns, carried_ns += time_ns);
    carried_ns -= own_ns;
    return `V${top + height * (1 - own_ns / length_ns)}H${xOf(period + 1)}`;
  });
  const outline = `M${PLOT_LEFT} ${top + height}${steps.join("")}V${top + height}`;
  return svg("g", { class: "track" }, [
    tooltip(`${deviceName(device)}: the part of the time in which it was busy`),
    svg("text", { x: PLOT_LEFT - 6, y: top + 13, "text-anchor": "end" }, [cut(deviceName(device), 14)]),
    svg("rect", { x: PLOT_LEFT, y: top, width: xOf(count) - PLOT_LEFT, height }),
    svg("path", { d: outline, fill: deviceColour(device) }),
  ]);
}

/**
 * @param {(period: number) => number} xOf
 * @param {Element} shade
 * @param {() => void} onChoose
 */
function takeDrags(xOf, shade, onChoose) {
  const element = byId("plot"), { count } = data.periods;
  /** @type {PointerEvent | undefined} */
  let start;
  /** @param {PointerEvent} event */
  const periodAt = (event) => Math.max(0, Math.min(count - 1,
    Math.floor((event.clientX - element.getBoundingClientRect().left - PLOT_LEFT) / (xOf(1) - xOf(0)))));
  const drawShade = () => {
    const { first, end } = chosenSpan || { first: 0, end: 0 };
    shade.setAttribute("x", String(xOf(first)));
    shade.setAttribute("width", String(xOf(end) - xOf(first)));
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    if (!start) return;
    const ends = [periodAt(start), periodAt(event)];
    chosenSpan = Math.abs(event.clientX - start.clientX) < DRAG_PIXELS ? undefined
      : { first: Math.min(...ends), end: Math.max(...ends) + 1 };
    drawShade();
  };
  element.onpointerdown = (event) => element.setPointerCapture((start = event).pointerId);
  element.onpointermove = follow;
  element.onpointerup = (event) => {
    follow(event);
    start = undefined;
    onChoose();
  };
  drawShade();
}

/** @param {() => void} onChoose */
function showPlot(onChoose) {
  const element = byId("plot"), { count, devices: busy } = data.periods;
  const tracked = busy.flatMap((sums, device) => sums ? [device] : []), phases = plottedPhases();
  byId("plot-part").hidden = !phases.length;
  if (!phases.length) return;
  const floor = PLOT_HEIGHT + 6 + TRACK_HEIGHT * tracked.length;
  const step = (element.clientWidth - PLOT_LEFT - 8) / count;
  const xOf = (/** @type {number} */ period) => PLOT_LEFT + period * step;
  const shade = svg("rect", { y: 0, height: floor, class: "chosen" });
  element.style.height = `${floor + 18}px`;
  fill(element, [
    shade, ...drawRuns(xOf),
    ...tracked.map((device, i) => drawTrack(device, PLOT_HEIGHT + 6 + TRACK_HEIGHT * i, xOf)),
    ...[0, 1, 2, 3, 4].map((part) => svg("text", {
      x: xOf(count * part / 4), y: floor + 13, class: "faint",
      "text-anchor": !part ? "start" : part < 4 ? "middle" : "end",
    }, [showMoment(startOfPeriod(count * part / 4))])),
  ]);
  fill(byId("plot-legend"), phases.map(({ title }, place) => {
    const key = html("span", [`\u25cf ${title}`]);
    key.style.color = PHASE_COLOURS[place];
    return key;
  }));
  takeDrags(xOf, shade, onChoose);
}

/**
 * @param {number[]} values for each period
 * @param {PeriodSpan} span
 */
function sumWithin(values, { first, end }) {
  return values.slice(first, end).reduce((sum, value) => sum + value, 0);
}

/**
 * A phase with only the runs that began in the span. Periods keep no quantiles and no rates.
 * @param {number} place among the phases
 * @param {PeriodSpan} span
 * @returns {Phase}
 */
function phaseWithin(place, span) {
  const whole = data.report.phases[place], parts = data.periods.phases[place];
  const [count, time_ns] = !parts.runs ? [0, 0]
    : [parts.runs.count, parts.runs.time_ns].map((one) => sumWithin(one, span));
  /** @param {"ops" | "shapes" | "layers" | "blocks"} table */
  const rowsOf = (table) => parts[table].flatMap((sums, i) => {
    const own_ns = sums ? sumWithin(sums.time_ns, span) : 0;
    return !sums || !own_ns ? [] : [{
      ...whole[table][i], count: sumWithin(sums.count, span), time_ns: own_ns, share: 100 * own_ns / time_ns,
      mean_ns: own_ns / sumWithin(sums.count, span), median_ns: undefined, p95_ns: undefined,
      max_ns: undefined, gb_per_s: undefined, gflop_per_s: undefined,
    }];
  });
  const byTime = (/** @type {TimeRow[]} */ rows) => rows.sort((a, b) => b.time_ns - a.time_ns);
  return {
    phase: whole.phase, graphs: whole.graphs, count, time_ns, ops: byTime(rowsOf("ops")),
    shapes: byTime(rowsOf("shapes")), layers: rowsOf("layers"), blocks: byTime(rowsOf("blocks")),
  };
}
