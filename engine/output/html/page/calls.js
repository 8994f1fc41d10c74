/* The tables of a device API's calls: their time, the builds, the failures and the leaks. */

/** @type {Column<CallRow>[]} */
const CALL_COLUMNS = [
  { title: "function", value: (row) => row.call },
  { title: "kind of object", value: (row) => row.kind },
  { title: "kernels", value: (row) => row.name || row.kernel },
  { title: "program", value: (row) => row.program, show: String },
  { title: "work size", value: showWorkSize },
  { title: "count", value: (row) => row.count, show: String },
  { title: "host time", value: (row) => row.time_ns, show: showTime },
  { title: "timing", value: (row) => row.sampled ? "scaled up from a sample" : undefined },
  { title: "size", value: (row) => row.bytes, show: showBytes },
  { title: "called from", value: (row) => row.stack || row.site },
  { title: "error", value: (row) => row.error },
  { title: "log", value: (row) => row.log && row.log.trim().split("\n").join(" | ") },
];

function showCalls() {
  const { calls, builds, failures, leaks } = data.report;
  const tables = { "By function": calls, Builds: builds, Failures: failures, "Never released": leaks || [] };
  /** @type {[string, () => void][]} */
  const choices = Object.entries(tables).filter(([, rows]) => rows.length)
    .map(([title, rows]) => [title, () => showTable(byId("calls"), rows, CALL_COLUMNS)]);
  byId("calls-part").hidden = !choices.length;
  if (choices.length) showTabs(byId("call-tabs"), choices);
}
