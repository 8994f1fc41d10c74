# Every field of a dump. The name is the same in `label`, `columns`, `select`, JSON and the manual.
#
# of: the JSON objects that carry it. Profiles can name the fields of `node` and of `label`;
#     those of `label` describe a node, but JSON holds them elsewhere or lets them be derived.

scopes:
  [capture, process, device, buffer, graph, split, node, operand, label, argument, kernel, transfer,
   build, failure, wait, leak]

fields:
  version: {type: number, of: [capture], doc: Version of the JSON layout.}
  complete: {type: flag, of: [capture], doc: False if the capture is cut short or damaged.}
  lost: {type: number, of: [capture], doc: Runs and commands that were dropped.}
  ending:
    type: text
    of: [capture]
    doc: "What ended it: `exited`, `died` (a crash, a kill, `_exit` or `exec`), `stopped`, `rotated`,
      `snapshot`, `daemon_stopped` or `bad_data`."
  reason: {type: text, of: [capture], doc: Why a snapshot was taken.}
  deleted_ns:
    type: number
    unit: ns
    of: [capture]
    doc: The span at the start of the capture whose files have been deleted.
  pid: {type: number, of: [process], doc: Process id.}
  program:
    type: literal
    of: [process, node, build, failure]
    doc: "Of the process: its base name. In OpenCL: a number for each source with its build options."
  started: {type: text, of: [process], doc: "When it started, in UTC, as `2026-12-28T09:00:00Z`."}
  argv: {type: text, of: [process], doc: "The command line, with `capture.argv`."}

  id: {type: number, of: [device, buffer, graph], doc: Its number within the capture.}
  index:
    type: number
    of: [split, node, operand, argument]
    doc: Its number within the graph. A ggml node keeps ggml's own; copies come after the last.
  number:
    type: number
    of: [node, operand]
    doc: The number by which LiteRT or onert knows it. The `ssa` text and the pictures show it in place of the index.
  kind:
    type: text
    of: [device, buffer, node, leak]
    doc: "Of a node: `compute`, `view`, `copy`, or `sync` for a marker or a barrier. Of a device:
      `cpu`, `gpu` or `accelerator`. Of an OpenCL buffer: `buffer`, `image`, `pipe` or `svm`. Of a
      leak: the kind of object."
  op: {type: text, of: [node], doc: "The runtime's operation, the kernel's name, or the transfer."}
  name:
    type: text
    of: [device, buffer, graph, node, operand, argument, kernel, transfer, build]
    doc: "The runtime's name for it. Of a build: its kernels' names."
  description: {type: text, of: [device], doc: The hardware or platform behind a device.}
  device:
    type: device
    of: [buffer, split, node, kernel, transfer]
    doc: Where it ran, or whose memory it is.
  fallback:
    type: text
    of: [node]
    doc: "Why a node is on the CPU while another device is in use: `unsupported` (the op, with
      these types and shapes), `weights_on_cpu` or `unknown`."
  split: {type: number, of: [node], doc: The split that holds the node.}
  layer: {type: number, of: [node], doc: "Which of the graph's repeated layers holds it, from 0."}
  site:
    type: text
    of: [node, build, failure, leak]
    doc: The function, or the line of Python, that made the OpenCL call. Of a leak, that made the objects.
  stack:
    type: text
    of: [node, build, failure, leak]
    doc: "With `capture.stacks`: the site and its callers, as `launch < step < main`."
  queue: {type: number, of: [node], doc: The OpenCL queue.}
  inputs: {type: list, of: [node], doc: The operands that it reads.}
  outputs: {type: list, of: [node], doc: The operands that it writes.}
  may_write: {type: list, of: [node], doc: Those outputs that a kernel is not known to write.}
  after: {type: list, of: [node], doc: The nodes in its event wait list.}
  opaque:
    type: flag
    of: [node]
    doc: It uses memory that could not be seen, so some of its edges are missing.

  runtime: {type: text, of: [graph], doc: "`ggml`, `opencl`, `onnxruntime`, `litert`, `onert`, or what a program calls its own."}
  topology:
    type: text
    of: [graph]
    doc: Hash of the ops and edges alone. It is the same across placements and captures.
  batch: {type: text, of: [graph], doc: "`single` for one token, `batch` for several (ggml)."}
  phase:
    type: text
    of: [graph]
    doc: "What its runs are for: `prefill`, `decode`, `shift`, `encode`, `train`, `ggml`, `opencl`, `inference`, or
      `subgraph` for a graph that runs within a node of another.
      With `graphtap.h`, the runtime's name."
  model: {type: text, of: [graph], doc: The name of the file that its weights were loaded from.}
  runs: {type: number, of: [graph, node], doc: "Runs recorded. Of a node: those that had it, if some did not."}
  runs_seen: {type: number, of: [graph], doc: Runs recorded or skipped by the profile.}
  disturbed: {type: flag, of: [graph], doc: "Its values were checked, so its times are not the program's own."}

  timing:
    type: text
    of: [node]
    doc: "How the time was taken: `hook`, `device`, `split`, `serialized`, `fused`, `reported` or
      `none`."
  time_ns:
    type: number
    unit: ns
    of: [graph, split, node, kernel, transfer, build, wait]
    doc: "Sum over the timed runs, launches or calls."
  timed_runs: {type: number, of: [graph, split, node], doc: Runs in which it got a time.}
  mean_ns: {type: number, unit: ns, of: [label], doc: Time in one run on average.}
  share: {type: number, unit: percent, of: [label], doc: Its part of the graph's time.}
  busy_ns: {type: number, unit: ns, of: [node], doc: "Working time, summed over threads and runs."}
  wait_ns:
    type: number
    unit: ns
    of: [split, node]
    doc: "Of a node: time at barriers, summed over threads and runs. Of a split: time that the
      program waited for the device."
  thread_busy_ns:
    type: list
    unit: ns
    of: [node]
    doc: "`busy_ns` for each thread of the pool, with `capture.thread_times`."
  copied_bytes:
    type: number
    unit: bytes
    of: [node, transfer]
    doc: What a copy or a transfer moved, summed over the runs. It can be part of a tensor.
  overlaps:
    type: flag
    of: [node]
    doc: On Vulkan or CUDA, it could run together with a neighbour, so its time may include some of the
      other's.
  unselected: {type: flag, of: [node], doc: "It is in the graph, but another was selected to run in its place."}
  fused_into: {type: number, of: [node], doc: The node whose time includes this one.}
  queued_ns:
    type: number
    unit: ns
    of: [node]
    doc: When an OpenCL command of the run shown was queued, on the host's monotonic clock.
  submitted_ns: {type: number, unit: ns, of: [node], doc: When it went to the device.}
  start_ns: {type: number, unit: ns, of: [node], doc: When it started.}
  end_ns: {type: number, unit: ns, of: [node], doc: When it ended.}
  latency_ns: {type: number, unit: ns, of: [node], doc: "From queued to started, summed over runs."}
  blocked_ns:
    type: number
    unit: ns
    of: [node]
    doc: Time that the program waited in this command's call, or before its next, summed over runs.

  tasks:
    type: text
    of: [label]
    doc: "The task count: threads that worked / tasks planned, or work-items in work-groups."
  threads: {type: number, of: [node], doc: Size of the thread pool.}
  tasks_planned: {type: number, of: [node], doc: Tasks that ggml planned for it.}
  threads_active: {type: number, of: [node], doc: Threads that really worked on it.}
  work_items: {type: number, of: [node], doc: Product of the global work size.}
  work_groups:
    type: number
    of: [node]
    doc: Number of work-groups; absent if the program left the local size to the runtime.
  global_size: {type: list, of: [node, failure], doc: Global work size.}
  local_size: {type: list, of: [node, failure], doc: Local work size; absent if it varied.}
  local_bytes: {type: number, unit: bytes, of: [node], doc: Local memory of one work-group.}
  arguments:
    type: text
    of: [label]
    doc: A kernel's scalars and local memory. In JSON, a node's list of `argument` objects.
  kernels:
    type: text
    of: [label]
    doc: The OpenCL, Vulkan or CUDA kernels of a ggml node. In JSON, its list of `kernel` objects; its other commands
      are in `transfers`.
  launches: {type: number, of: [kernel, transfer], doc: Commands of this name in the recorded runs.}
  timed_launches: {type: number, of: [kernel, transfer], doc: Those that got a time.}
  value:
    type: literal
    of: [operand, argument]
    doc: A constant's value, or a scalar in the run shown. If its type is not known, its bits as
      hexadecimal text.
  varied: {type: flag, of: [node, argument], doc: "Other runs had other values, or other work sizes."}
  operand: {type: number, of: [argument], doc: "The operand that it writes, or else reads."}

  type: {type: text, of: [operand, label, argument], doc: Element type. OpenCL memory is `u8`.}
  shape: {type: list, of: [operand, label], doc: "Elements in each dimension, innermost first."}
  shape_min: {type: list, of: [operand], doc: "Least size of each dimension, if the shape varied."}
  strides: {type: list, unit: bytes, of: [operand, label], doc: Step in each dimension.}
  bytes:
    type: number
    unit: bytes
    of: [buffer, node, operand, argument, leak]
    doc: "Size. Of a node: that of its first output, or of what a read transfers. Of an argument:
      that of local memory, a vector or a struct."
  role:
    type: text
    of: [operand, label]
    doc: "`input`, `output`, `constant`, `state`, `temporary` or `omitted`."
  subgraph: {type: number, of: [operand], doc: The graph that it refers to.}
  written_by: {type: text, of: [operand], doc: The op that wrote an OpenCL input before the run.}
  buffer: {type: buffer, of: [operand, label], doc: The allocation that holds it.}
  buffer_bytes: {type: number, unit: bytes, of: [label], doc: Size of that allocation.}
  offset: {type: number, unit: bytes, of: [operand, label], doc: Its place in the buffer.}
  use: {type: text, of: [buffer], doc: "`weights`, `compute` or `state` (a KV cache)."}
  sizes: {type: text, of: [label], doc: "Each operand's size, with its buffer's name and size."}
  created_ns: {type: number, unit: ns, of: [buffer], doc: "When it was made, on the host's clock."}
  released_ns: {type: number, unit: ns, of: [buffer], doc: When the last object in it was released.}
  peak_bytes:
    type: number
    unit: bytes
    of: [device]
    doc: The most OpenCL memory alive at once. In a context of several devices, a buffer counts for
      each from its first use there.

  call: {type: text, of: [build, failure, wait], doc: The OpenCL function.}
  kernel: {type: text, of: [failure], doc: The kernel that the call was about.}
  error: {type: text, of: [build, failure], doc: The name of the error that it returned.}
  count: {type: number, of: [build, failure, wait, leak], doc: How many calls or objects.}
  log: {type: text, of: [build], doc: The first 7 KiB of a failed build's log.}
