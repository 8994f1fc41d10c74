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
      user: {type: patterns, default: '["*"]', doc: Name or number of its user.}
      unit: {type: patterns, default: '["*"]', doc: "Its systemd unit, such as `llama.service`; empty if it has none."}
  capture:
    doc: What is recorded.
    keys:
      programs:
        type: patterns
        default: '["*"]'
        doc: Record only the programs of these base names, also among the children of `graphtap run`.
      runtimes:
        type: words
        words: [ggml, opencl, other, onnxruntime, litert, onert]
        default: "[ggml, opencl, other, onnxruntime, litert, onert]"
        doc: What to record. `other` is what programs describe through `graphtap.h`.
      start:
        type: word
        words: [at-once, on-demand]
        default: at-once
        doc: With `on-demand`, the process is only armed until `graphtap start`.
      keep_runs:
        type: integer
        max: 1000000
        default: "0"
        doc: Keep only the last so many runs, in at most 64 MiB of memory, and write them only as snapshots; 0 for all, on disk.
      rotate:
        type: size
        max: 1099511627776
        default: "0"
        doc: Begin a new file when the capture has grown by this much. With 0, only a daemon's limits cut it into files.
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
      check_values:
        type: flag
        default: "false"
        doc: Run each ggml node alone and search its result for NaN. This slows the program a lot,
          and turns off fusion. The inputs' ranges are recorded if the process has `contents` in
          `GRAPHTAP_ALLOW`.
      experts:
        type: flag
        default: "false"
        doc: Count the experts that each layer of a mixture chooses. Each ggml node then runs alone, which
          slows the program and turns off fusion. The process must have `contents` in `GRAPHTAP_ALLOW`.
      stacks:
        type: flag
        default: "false"
        doc: Record the call stack of each OpenCL command, and not only the calling function. That takes
          microseconds for each.
      thread_times:
        type: flag
        default: "false"
        doc: Record each CPU thread's own working time on each ggml node.
      argv:
        type: flag
        default: "false"
        doc: Record the command line, if the process has `argv` in `GRAPHTAP_ALLOW`.
  triggers:
    doc: When a flight recorder (`capture.keep_runs`) writes a snapshot.
    keys:
      slower_than: {type: duration, max: 86400000000000, default: "0", doc: A run takes longer than this; 0 for never.}
      times_median:
        type: integer
        default: "0"
        doc: A run takes more than so many times the median of its graph's latest runs of about its size; 0 for never. With any other number, it also fires when that median has grown threefold.
      margin:
        type: duration
        max: 86400000000000
        default: 20ms
        doc: For `times_median`, a run must also exceed the median by this. A short run is many times slower whenever its thread is preempted.
      events:
        type: words
        words: [death, placement, exit]
        default: "[death]"
        doc: The program dies; a topology runs on other devices than before, at the same size; the capture ends in any way.
      pause: {type: duration, max: 86400000000000, default: 10s, doc: No trigger on a run counts for so long after one.}
      at_most: {type: integer, default: "100", doc: Snapshots that runs can trigger in one capture.}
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
        words: [binary, summary, dot, svg, text, json, csv, trace, ggml, html, runs, perfetto, pprof, model-explorer]
        required: true
        doc: What to write.
      style:
        type: word
        words: [placement, operands, ssa, table, folded]
        only: [dot, svg, text]
        when: {dot: placement, svg: placement, text: ssa}
        doc: "`placement` or `operands` for a picture; `folded`, `ssa` or `table` for text."
      to:
        type: word
        words: [file, stdout, journal]
        only: [summary, dot, svg, text, json, csv, trace, html, runs, model-explorer]
        default: file
        doc: Where it goes. Standard output is that of `graphtap` or `graphtapd`.
      path:
        type: text
        when:
          binary: capture.gtap
          summary: summary.txt
          json: capture.json
          csv: nodes.csv
          runs: runs.csv
          trace: trace.json
          perfetto: trace.pftrace
          pprof: profile.pb.gz
          model-explorer: model-explorer.json
          html: report.html
          dot: '"graph-{graph}.dot"'
          svg: '"graph-{graph}.svg"'
          text: '"graph-{graph}.txt"'
          ggml: '"graph-{graph}.ggml"'
        doc: File name inside the process's folder. `{graph}`, `{program}` and `{pid}` are filled
          in. Without `{graph}`, a format that holds one graph shows the one with the most time.
      when:
        type: word
        words: [exit, new-graph, periodic]
        only: [summary, dot, svg, text, json, csv, trace, ggml, html, runs, perfetto, pprof, model-explorer]
        default: exit
        doc: When it is written, besides at the end of the process.
      every:
        type: duration
        min: 500000000
        max: 86400000000000
        only: [periodic]
        default: 60s
        doc: The time between two writings.
      graphs:
        type: integer
        min: 1
        only: [summary, dot, svg, text, ggml, html, model-explorer]
        default: "8"
        doc: How many graphs to show, taking those with the most time.
      label:
        type: fields
        only: [dot, svg]
        when: {operands: "[device, tasks, mean_ns]"}
        default: "[index, op, name, device, fallback, tasks, kernels, mean_ns, share, sizes]"
        doc: What each node shows.
      level:
        type: word
        words: ["off", non-constant, all]
        only: [dot, svg]
        when: {operands: all}
        default: non-constant
        doc: Which operands are drawn. With `off`, edges join the nodes directly.
      fold:
        type: word
        words: [none, views, auto]
        only: [dot, svg]
        when: {operands: none}
        default: auto
        doc: "`views` folds views into the edges. `auto` also draws repeats that are alike once, and
          then, or beyond 150 shapes, leaves out the temporary operands of `level: non-constant`."
      stage:
        type: word
        words: [placed, logical]
        only: [dot, svg]
        default: placed
        doc: "`logical` is the graph before it was placed: no devices, splits or inserted copies."
      color:
        type: word
        words: [device, time]
        only: [placement]
        default: device
        doc: What a node's fill shows.
      columns:
        type: fields
        only: [ssa, table, csv]
        when:
          ssa: "[name, type, shape, bytes, device, tasks, mean_ns, share, fallback, sizes, kernels,
            arguments]"
          table: "[device, bytes, buffer_bytes, timing, time_ns, timed_runs]"
          csv: "[kind, op, name, device, split, layer, fallback, type, shape, bytes, buffer, buffer_bytes,
            offset, threads, tasks_planned, threads_active, work_items, work_groups, timing, time_ns,
            timed_runs, mean_ns, share, busy_ns, wait_ns, copied_bytes, fused_into]"
        doc: What each line shows after the style's own part.
      order:
        type: word
        words: [execution, index, time, bytes]
        only: [ssa, table, csv]
        default: execution
        doc: The order of the nodes. By `time` or `bytes`, the greatest comes first.
      select:
        type: selection
        only: [dot, svg, text, csv]
        default: "{}"
        doc: Show only the nodes that match on every field named.
      neighbours:
        type: integer
        max: 1000
        only: [dot, svg, text, csv]
        default: "0"
        doc: Also show the nodes within so many edges of a selected one. Views do not count.
      events:
        type: integer
        min: 100
        only: [trace]
        default: "2000000"
        doc: The timeline is cut short, and says so, after this many events.
      limit:
        type: size
        max: 536870912
        only: [ggml]
        default: 64MiB
        doc: Room for all of a process's ggml files. A graph that does not fit gets none.
  profile:
    doc: The top level.
    keys:
      version: {type: integer, min: 1, max: 1, default: "1", doc: Version of this format.}
      extends:
        type: text
        doc: A built-in profile, or a file beside this one, that gives the keys which are left out here.
      match: {type: section, of: match, default: "{}", doc: See `match`.}
      capture: {type: section, of: capture, default: "{}", doc: See `capture`.}
      triggers: {type: section, of: triggers, default: "{}", doc: See `triggers`.}
      kernels:
        type: sections
        of: kernel
        default: "[]"
        doc: Settles what OpenCL kernels do with the buffers that they may write. See `kernel`.
      dumps:
        type: sections
        of: dump
        default: "[{format: binary}, {format: summary}, {format: dot}, {format: text, style: folded}]"
        doc: What to write. See `dump`.
