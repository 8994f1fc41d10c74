# The keys of a profile. A section must come before the sections that use it.
#
# default:  YAML text, read as if the profile had said it
# when:     other defaults, by a word that an earlier key of the section has
# only:     the key is allowed only beside one of these words

sections:
  match:
    doc: Which processes `graphtapd` applies the profile to. `graphtap run` applies it to all.
    keys:
      program: {type: patterns, default: '["*"]', doc: Base name of the program.}
  capture:
    doc: What is recorded.
    keys:
      skip_runs: {type: integer, default: "0", doc: Leave out the first runs of each graph.}
      every: {type: integer, min: 1, default: "1", doc: Keep every Nth run of each graph.}
      buffer:
        type: size
        min: 65536
        max: 1073741824
        default: 8MiB
        doc: Shared memory for the whole process. What does not fit is dropped and counted.
      serialize:
        type: flag
        default: "false"
        doc: Time each ggml node of the backends that show only splits, by running it alone and
          waiting for it. This slows the program, and turns off those backends' fusion.
      thread_times:
        type: flag
        default: "false"
        doc: Record each CPU thread's own working time on each ggml node.
  kernel:
    doc: One entry of `kernels`. Arguments go by name or by number, from 0.
    keys:
      name: {type: patterns, required: true, doc: The kernels that it is about.}
      reads: {type: patterns, default: "[]", doc: Arguments that they never write.}
      writes: {type: patterns, default: "[]", doc: "Arguments that they write whole, without reading."}
      updates: {type: patterns, default: "[]", doc: Arguments that they read and write.}
  dump:
    doc: One entry of `dumps`.
    keys:
      format:
        type: word
        words: [binary, summary, dot, text, json]
        required: true
        doc: What to write.
      style:
        type: word
        words: [placement, ssa, table]
        only: [dot, text]
        when: {dot: placement, text: ssa}
        doc: "`placement` for dot; `ssa` or `table` for text."
      path:
        type: text
        when:
          binary: capture.gtap
          summary: summary.txt
          json: capture.json
          dot: '"graph-{graph}.dot"'
          text: '"graph-{graph}.txt"'
        doc: File name inside the process's folder. `{graph}`, `{program}` and `{pid}` are filled
          in. Without `{graph}`, a dot or text dump shows the graph with the most time.
      graphs:
        type: integer
        min: 1
        only: [summary, dot, text]
        default: "8"
        doc: How many graphs to show, taking those with the most time.
      label:
        type: fields
        only: [dot]
        default: "[index, op, name, device, fallback, tasks, kernels, mean_ns, share, sizes]"
        doc: What each node shows.
      level:
        type: word
        words: ["off", non-constant, all]
        only: [dot]
        default: non-constant
        doc: Which operands are drawn. With `off`, edges join the nodes directly.
      columns:
        type: fields
        only: [text]
        when:
          ssa: "[name, type, shape, bytes, device, tasks, mean_ns, share, fallback, sizes, kernels,
            arguments]"
          table: "[device, bytes, buffer_bytes, timing, time_ns, timed_runs]"
        doc: What each line shows after the style's own part.
      select:
        type: selection
        only: [dot, text]
        default: "{}"
        doc: Show only the nodes that match on every field named.
  profile:
    doc: The top level.
    keys:
      version: {type: integer, min: 1, max: 1, default: "1", doc: Version of this format.}
      match: {type: section, of: match, default: "{}", doc: See `match`.}
      capture: {type: section, of: capture, default: "{}", doc: See `capture`.}
      kernels:
        type: sections
        of: kernel
        default: "[]"
        doc: Settles what OpenCL kernels do with the buffers that they may write. See `kernel`.
      dumps:
        type: sections
        of: dump
        default: "[{format: binary}, {format: summary}, {format: dot}, {format: text}]"
        doc: The files to write when a process ends. See `dump`.
