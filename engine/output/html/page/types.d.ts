/* The page's data as data.c writes it, and what the scripts make of it. */

/** Objects as rows. Null is absent. */
interface Rows { columns: string[]; rows: unknown[][] }

/* These have the fields of `dump -f json`; only those that the scripts name are listed. */
interface Device { name: string; description?: string }
interface Memory { name?: string }
interface Split {
  device?: number; time_ns?: number; timed_runs?: number;
  /** Its nodes that have no time but the split's. */
  sharers: GraphNode[];
}
interface Operand {
  index: number; name?: string; type?: string; shape?: number[]; bytes?: number; role: string;
  buffer?: number; offset?: number;
  producer?: GraphNode; readers: GraphNode[];
}
interface GraphNode {
  index: number; kind: string; op: string; name?: string; device?: number; split?: number;
  layer?: number; queue?: number; fallback?: string; timing: string; time_ns?: number;
  timed_runs?: number; fused_into?: number; inputs?: number[]; outputs?: number[];
  after?: number[]; works_on?: number; site?: string;
  /** The drawn nodes that it depends on. Views lead through to them. */
  sources: GraphNode[];
  /** Those of them that only may have written what it reads. */
  guesses: GraphNode[];
  isDrawn: boolean; isRefused: boolean; repeat?: Repeat; timedWith?: Split;
  mean_ns?: number; share?: number;
  /** On a page of two captures. */
  change?: string; before_ns?: number;
}

/** `first` and `end` are places in the graph's order. Repeats of one likeness are alike. */
interface Repeat {
  first: number; end: number; series: number; likeness?: number;
  number: number; nodes: GraphNode[];
}

/** An index, a start and a length. */
type Bar = [number, number, number];

interface GraphFacts {
  id: number; title: string; phase: string; runs: number; time_ns?: number; timed_runs?: number;
  disturbed?: boolean; order: number[]; repeats: Repeat[];
  /** The operands that may not have been written, and for each node the inputs that need no edge. */
  guesses: number[]; implied: number[][];
  run?: { number: number; time_ns?: number; splits: Bar[]; nodes: Bar[] };
  memory?: { peak_bytes: number; peak_node: number; live_bytes: number[]; alive: number[][] };
}
interface PackedGraph extends GraphFacts {
  splits: Rows; nodes: Rows; operands: Rows; extras: { index: number }[]; changes?: { index: number }[];
}
interface Graph extends GraphFacts { splits: Split[]; nodes: GraphNode[]; operands: Operand[] }

interface Shaped { type?: string; shape?: number[] }
interface TimeRow {
  op?: string; device?: string; whole_splits?: boolean; graph?: number; layer?: number;
  block?: string; inputs?: Shaped[]; result?: Shaped; work_items?: number;
  program?: number; global_size?: number[]; local_size?: number[]; count?: number;
  time_ns: number; share: number; median_ns?: number; p95_ns?: number; max_ns?: number;
  mean_ns?: number; gb_per_s?: number; gflop_per_s?: number;
}
interface Phase {
  phase: string; model?: string; graphs: number[]; count?: number; time_ns?: number; median_ns?: number;
  p95_ns?: number; unaccounted_ns?: number; tokens_per_s?: number; runs_per_s?: number;
  ops: TimeRow[]; shapes: TimeRow[]; layers: TimeRow[]; blocks: TimeRow[];
}
interface Finding {
  kind: string; message: string; advice: string;
  evidence: { graph?: number; node?: { index: number }; op?: string; kernel?: string; phase?: string };
}
/** A row of any of the tables of a device API's calls. */
interface CallRow {
  call?: string; kind?: string; name?: string; kernel?: string; program?: number; count: number;
  time_ns?: number; bytes?: number; sampled?: boolean; site?: string; stack?: string; error?: string;
  log?: string; global_size?: number[]; local_size?: number[];
}
/** Each list has a number for each period. */
interface PeriodSums { count: number[]; time_ns: number[]; longest_ns?: number[] }
interface PeriodSpan { first: number; end: number }
/** For the first rows of each of a phase's tables. */
type PeriodTables = Record<"ops" | "shapes" | "layers" | "blocks", (PeriodSums | null)[]>;
interface Verdict {
  phase: string; model?: string; before_ns?: number; after_ns?: number; per?: string;
  change_percent?: number; noise_percent?: number; verdict: string;
}
interface PageData {
  periods: {
    start_ns: number; length_ns: number; count: number; devices: (PeriodSums | null)[];
    phases: (PeriodTables & { is_nested: boolean; runs?: PeriodSums })[];
  };
  diff?: {
    before: { process: { program?: string; pid?: number } }; phases: Verdict[];
    differences: { what: string; before?: string; after?: string }[];
    changes: { kind: string; effect_ns?: number; message: string }[];
  };
  report: {
    identity: { models?: string[]; weight_types?: string[]; cpu_offers?: string[] };
    wall?: Record<string, number>;
    process: { program?: string; pid?: number; started?: string };
    warnings: string[]; findings: Finding[];
    phases: Phase[]; fallbacks: { graphs: number[] }[];
    calls: CallRow[]; builds: CallRow[]; failures: CallRow[]; leaks?: CallRow[];
  };
  answers: string; threads?: string; device_colours: string[]; heat_colours: string[]; devices: Rows; buffers: Rows;
  graph_count: number; graphs: PackedGraph[];
}

/** What is drawn as one box: a node, or closed repeats that are alike. */
interface Box {
  node?: GraphNode; closed: Repeat[]; sources: Box[]; certain: Set<Box>; width: number; height: number;
  rank: number; x: number; y: number;
}
/** Boxes that keep together: an open repeat, closed ones, or the nodes between repeats. */
interface Stretch { open?: Repeat; boxes: Box[] }
interface Area { x: number; y: number; width: number; height: number }
interface Layout {
  edges: string[]; guesses: string[]; frames: (Area & { repeat: Repeat })[]; area: Area;
}
/** A place in a row of the layout: a box, or the lane in which its edges pass that row. */
interface Slot { x: number; width: number; above: Slot[]; below: Slot[] }

interface Column<Row> {
  title: string;
  value: (row: Row) => number | string | undefined;
  /** For a column of numbers. */
  show?: (value: number) => string;
}
type Select = (node: GraphNode) => void;
