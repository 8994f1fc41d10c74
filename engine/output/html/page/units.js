/* Numbers and objects in words. */

/** @param {number} ns */
function showTime(ns) {
  if (ns < 1e3) return `${Math.round(ns)} ns`;
  if (ns < 1e6) return `${(ns / 1e3).toFixed(1)} \u00b5s`;
  return ns < 1e9 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e9).toFixed(2)} s`;
}

/** @param {number} bytes */
function showBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB` : `${bytes} B`;
}

/** @param {number} percent */
function showShare(percent) {
  return `${percent.toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function showCount(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Shaped} operand */
function showShaped({ type, shape }) {
  return [type, shape && shape.join("\u00d7")].filter(Boolean).join(" ");
}

/** @param {GraphNode} node */
function showNode({ op, name }) {
  return name && name !== op ? `${op} ${name}` : op;
}

/** @param {GraphNode} node */
function showNodeTime({ mean_ns, share, timing }) {
  if (mean_ns !== undefined)
    return showTime(mean_ns) + (share === undefined ? "" : `, ${showShare(share)}`);
  return timing === "split" ? "timed with its split" : timing === "fused" ? "fused" : "no time";
}

/** @param {Repeat[]} repeats consecutive ones */
function showRepeats(repeats) {
  const first = repeats[0], noun = first.series ? "repeat" : "layer";
  return repeats.length === 1 ? `${noun} ${first.number}`
    : `${noun}s ${first.number} to ${first.number + repeats.length - 1}`;
}

/**
 * @param {string} text
 * @param {number} length
 */
function cut(text, length) {
  const letters = [...printable(text)];
  return letters.length > length ? letters.slice(0, length - 1).join("") + "\u2026" : text;
}
