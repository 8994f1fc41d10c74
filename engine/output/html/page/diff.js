/* What a page of two captures adds: the verdicts, the changes, and colours for the graph. */

/** @type {Record<string, string>} */
const CHANGE_COLOURS = {
  slower: "#f4978e", faster: "#95d5a6", added: "#cdb4f6", moved: "#ffd27d",
  resized: "#a9d6f5", retyped: "#9fe3dc",
};
const UNCHANGED_COLOUR = "#f4f6f8";

/** @param {GraphNode} node */
function changeColour({ change }) {
  return change ? CHANGE_COLOURS[change] : UNCHANGED_COLOUR;
}

/** @param {number} percent */
function showChange(percent) {
  return `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
}

/** @param {NonNullable<PageData["diff"]>} diff */
function showDiff({ before, phases, differences, changes }) {
  const { program = "unknown process", pid } = before.process;
  byId("diff-part").hidden = false;
  fill(byId("diff-facts"), [`since ${program} (${pid}); the rest of the page is of the second capture`]);
  showTable(byId("verdicts"), phases, [
    { title: "phase", value: (row) => row.phase }, { title: "model", value: (row) => row.model },
    { title: "before", value: (row) => row.before_ns, show: showTime },
    { title: "after", value: (row) => row.after_ns, show: showTime },
    { title: "for each", value: (row) => row.per },
    { title: "change", value: (row) => row.change_percent, show: showChange },
    { title: "noise", value: (row) => row.noise_percent, show: showShare },
    { title: "verdict", value: (row) => row.verdict },
  ]);
  showTable(byId("differences"), differences, [
    { title: "what differs", value: (row) => row.what }, { title: "before", value: (row) => row.before },
    { title: "after", value: (row) => row.after },
  ]);
  showTable(byId("changes"), changes, [
    { title: "change", value: (row) => row.kind },
    { title: "effect", value: (row) => row.effect_ns,
      show: (ns) => (ns < 0 ? "\u2212" : "+") + showTime(Math.abs(ns)) },
    { title: "what", value: (row) => row.message },
  ]);
  byId("colour").append(html("option", ["change"]));
  inputById("colour").value = "change";
}
