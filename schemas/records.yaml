# Every record that the library, the daemon and the capture file exchange.
#
# Stored captures depend on this file. Never reuse an id, reorder fields or enum words, or add a
# column to rows: append a field, a word or a record instead.
#
# from:  link    on the socket only
#        host    written to a ring by the library, and stored
#        daemon  stored by the daemon; refused if a host sends it
#
# A stored record has a role, by which rotation and the flight recorder know what to keep:
#
#   definition  replaces any earlier one with the same key: its first `key` fields
#   part        continues the definition that it is `of`, whose key it starts with
#   setting     likewise, but replaces an earlier one with the same first `key` fields
#   rows        likewise; of the rows after the key, the last with each first column wins
#   end         withdraws the definition that it is `of`; with `key: 0`, all of them
#   work        starts a run or a command. A file can be cut before it. It uses the definition that it is `of`
#   piece       belongs to earlier work
#   event       stands alone
#
# `packing` says how a record is made smaller in a file. With the last two, numbers come before rows.
#
#   difference  its fields have fixed widths, and differ little from those of the last such record
#   by_place    each number in its rows is near that of the last record whose other fields are equal
#   by_column   each is near the one in the row before

enums:
  device_kind: [unknown, cpu, gpu, accelerator]
  buffer_use: [unknown, weights, compute, state]
  batch: [unknown, single, batch]
  fallback: [none, unsupported, weights_on_cpu, unknown]
  timing: [none, hook, device, split, serialized, fused, reported]
  api_origin: [program, driver, nested]
  api_role: [temporary, input, output, constant, state]
  step_kind: [unknown, split, copy, wait, wait_end_unknown]
  span_kind: [unknown, split, copy, wait, shared_split]
  launch_kind: [unknown, kernel, copy, fill]
  access: [unknown, read, write, may_write, update]
  loss: [unknown, ring_full, no_daemon, host_limit, unreadable, model_limit, unwritten, unread, device]
  ending: [unknown, exited, daemon_stopped, bad_data, died, stopped, rotated, snapshot]
  steering: [none, started, stopped]
  verb: [unknown, status, status_as_json, start, stop, snapshot, get, top, busiest]
  command_kind:
    [unknown, kernel, native_kernel, read_buffer, write_buffer, copy_buffer, fill_buffer,
     read_buffer_rect, write_buffer_rect, copy_buffer_rect, read_image, write_image, copy_image,
     fill_image, copy_image_to_buffer, copy_buffer_to_image, map_buffer, map_image, unmap, migrate,
     svm_memcpy, svm_memfill, svm_map, svm_unmap, svm_migrate, svm_free, marker, barrier, acquire,
     release, extension, command_buffer]
  argument_space: [unknown, private, local, memory]
  memory_kind: [unknown, buffer, image, pipe, svm]
  wait_kind: [unknown, finish, wait_for_events, transfer]
  object_kind: [unknown, context, queue, program, kernel, memory, svm, sampler, event]

records:
  hello:
    id: 1
    from: link
    doc: The host's first message.
    fields:
      - {name: protocol, type: uint, doc: Version of the handshake and of the ring layout.}
      - {name: program, type: text, doc: Base name of the program.}
      - {name: profile, type: text, doc: "`GRAPHTAP_PROFILE`, or empty."}
      - {name: resumed, type: uint, doc: 1 if this process was attached to a daemon before.}
      - {name: loaded_ns, type: maybe, doc: Monotonic clock when the library was loaded.}
      - {name: steering, type: steering, doc: The last `start` or `stop` that an earlier daemon had.}
      - {name: work_left, type: maybe, doc: What was left of that `start`'s runs and commands.}
      - {name: stop_at_ns, type: maybe, doc: Monotonic clock when it was to end.}
      - {name: is_early, type: uint, doc: "1 if it connects before a sandbox closes, and not for work."}
  settings:
    id: 2
    from: link
    doc: The daemon's answer to `hello`. It carries the memfd that holds the rings.
    fields:
      - {name: protocol, type: uint, doc: The daemon's version of the same.}
      - {name: buffer_bytes, type: uint, doc: Room for all rings together.}
      - {name: skip_runs, type: uint, doc: Runs of each graph to leave out first.}
      - {name: every, type: uint, doc: Keep every Nth run after those.}
      - {name: serialize, type: uint, doc: 1 to cut splits into nodes where no hook times them.}
      - {name: thread_times, type: uint, doc: 1 to send each thread's own times.}
      - {name: left_out, type: uint, doc: "Runtimes not to record: 1 for ggml, 2 for OpenCL, 4 for those of `graphtap.h`, 8 for ONNX Runtime, 16 for LiteRT, 32 for onert."}
      - {name: argv, type: uint, doc: 1 to send the command line.}
      - {name: contents_bytes, type: uint, doc: Room for ggml files; 0 for none.}
      - {name: check_values, type: uint, doc: 1 to look for NaN in each ggml node's result.}
      - {name: experts, type: uint, doc: 1 to count the experts that each layer chooses.}
      - {name: stacks, type: uint, doc: 1 to record the call stack of each OpenCL command.}
  attach:
    id: 3
    from: link
    doc: The host's last message. It closes the socket afterwards.
    fields:
      - {name: error, type: uint, doc: "0 if it has mapped the rings; else the `errno`."}
  wake:
    id: 4
    from: link
    doc: Tells a follower that the capture has grown.
    fields:
      - {name: at_ns, type: uint, doc: Monotonic clock of the capture's latest `clock`.}
  request:
    id: 6
    from: link
    doc: The CLI's only message, in place of `hello`.
    fields:
      - {name: verb, type: verb, doc: What it wants.}
      - {name: pid, type: uint, doc: Of which process.}
      - {name: runs, type: maybe, doc: A limit for `start`.}
      - name: time_ns
        type: maybe
        doc: Another. To a follower, the time of the capture that it must have reached to answer.
      - {name: is_for_later, type: uint, doc: 1 to keep a `start` or `stop` for a process that is not attached.}
  reply:
    id: 7
    from: link
    doc: The answer. It can carry a file. `get` has one for each file, and then one without.
    fields:
      - {name: failed, type: uint, doc: 1 for a refusal.}
      - {name: text, type: text, doc: "A sentence, or the file's name."}
  next_file:
    id: 8
    from: link
    doc: A follower asks the daemon for the capture's next file. The answer carries it.
    fields:
      - {name: is_last, type: uint, doc: "In the answer: 1 if there is none, and none will come."}
  metric_change:
    id: 9
    from: link
    doc: From a follower. It adds to a counter or a histogram, or sets a gauge.
    fields:
      - {name: metric, type: uint, doc: Which one.}
      - {name: first_label, type: text, doc: The label after `program`.}
      - {name: second_label, type: text, doc: The label after that.}
      - {name: third_label, type: text, doc: The last one.}
      - {name: amount, type: uint, doc: "In nanoseconds, bytes or things."}
      - name: buckets
        type: rows
        doc: Of a histogram, the new observations that lie in each bucket.
        columns: {count: uint}
  snapshot_written:
    id: 10
    from: link
    doc: From a follower, so that the daemon has the snapshot's dumps made.
    fields:
      - {name: capture, type: text, doc: Its path.}
      - {name: reason, type: text, doc: Why it was taken.}
  progress:
    id: 13
    from: link
    doc: From a follower. Its changes take effect only with this, so that another can go on from
      here if it crashes.
    fields:
      - {name: blocks, type: uint, doc: The blocks of its current file whose runs it has counted.}
  minute_change:
    id: 14
    from: link
    doc: From a follower. It adds to a row of the capture's history.
    fields:
      - {name: minute, type: uint, doc: Minutes since 1970.}
      - {name: runs, type: uint, doc: Runs that began in it.}
      - {name: time_ns, type: uint, doc: Their time.}
      - {name: worst_ns, type: uint, doc: That of the longest.}
      - {name: lost, type: uint, doc: Runs and commands lost.}
  top_totals:
    id: 11
    from: link
    doc: It opens the file that answers `top`. All figures are sums since the capture began.
    fields:
      - {name: program, type: text, doc: Base name of the program.}
      - {name: follower, type: uint, doc: Process id of the follower. Another one counts anew.}
      - {name: runs, type: uint, doc: Runs recorded.}
      - {name: time_ns, type: uint, doc: Their time.}
      - {name: lost, type: uint, doc: Runs and commands lost.}
      - {name: is_behind, type: uint, doc: 1 if the follower has not reached the capture's end yet.}
  top_node:
    id: 12
    from: link
    doc: One for each timed node follows, in the order of graphs and nodes.
    fields:
      - {name: graph, type: uint, doc: The graph's id.}
      - {name: index, type: uint, doc: The node's index.}
      - {name: op, type: text, doc: Its op.}
      - {name: name, type: text, doc: "Its name, or empty."}
      - {name: device, type: text, doc: "Its device's name, or empty."}
      - {name: runs, type: uint, doc: Runs in which it got a time.}
      - {name: time_ns, type: uint, doc: Its time in them.}

  process:
    id: 16
    from: daemon
    role: definition
    key: 0
    doc: The process that the capture is of.
    fields:
      - {name: pid, type: uint, doc: Process id as the daemon sees it.}
      - {name: uid, type: uint, doc: User id.}
      - {name: program, type: text, doc: Base name of the program.}
      - {name: resumed, type: uint, doc: 1 if an earlier capture holds the start of this process.}
      - {name: start_ns, type: maybe, doc: Monotonic clock when the process started.}
  loss:
    id: 17
    from: daemon
    role: event
    doc: Runs or commands dropped since the previous record of this cause.
    fields:
      - {name: cause, type: loss, doc: Why.}
      - {name: count, type: uint, doc: How many.}
      - {name: at_ns, type: maybe, doc: Monotonic clock when the daemon learnt of it.}
  ending:
    id: 18
    from: daemon
    role: event
    doc: The last record of a file.
    fields:
      - {name: cause, type: ending, doc: What ended it.}
      - {name: reason, type: text, doc: Why a snapshot was taken.}
  notice:
    id: 19
    from: host
    role: definition
    key: 1
    doc: What a driver has found in this process, or cannot see there.
    fields:
      - {name: message, type: text, doc: One sentence for the user.}
      - {name: is_info, type: uint, doc: 1 if it only informs; 0 if it reports a problem.}
      - {name: remedy, type: text, doc: "What to do about work that cannot be seen; else empty."}
  command_line:
    id: 20
    from: host
    role: definition
    key: 0
    doc: The program's arguments, if the profile asks and the process allows it.
    fields:
      - {name: words, type: bytes, doc: "The first 4,096 bytes, with a NUL after each word."}
  epoch:
    id: 21
    from: host
    role: event
    doc: The first record after the daemon has turned capturing on again.
    fields:
      - {name: number, type: uint, doc: Counts them.}
  graph_id:
    id: 22
    from: daemon
    role: event
    doc: The id that a graph has in the whole capture. They come in rising order.
    fields:
      - {name: key, type: uint, doc: The hash that tells the graph from others.}
      - {name: id, type: uint, doc: The id.}
  clock:
    id: 23
    from: daemon
    role: definition
    key: 0
    doc: Both clocks at one moment. It comes at the start, and twice a second while there is work.
    fields:
      - {name: monotonic_ns, type: uint, doc: The clock of all other records.}
      - {name: realtime_ns, type: uint, doc: "The wall clock, since 1970 in UTC."}
  file_start:
    id: 24
    from: daemon
    role: event
    doc: The place of a file among its capture's files.
    fields:
      - {name: number, type: uint, doc: Counts the files from 1.}
      - {name: start_ns, type: maybe, doc: Monotonic clock when this file was begun.}
      - {name: capture_start_ns, type: maybe, doc: The same for the first file.}
      - {name: earlier_work, type: maybe, doc: Runs and commands in the files before this one.}
      - {name: earlier_lost, type: maybe, doc: Those that these files count as lost.}

  blocked:
    id: 25
    from: daemon
    role: event
    doc: It follows a `clock` if a thread has by then waited for a device for a second or more.
    fields:
      - {name: since_ns, type: uint, doc: Monotonic clock when the wait began.}
  pause:
    id: 26
    from: host
    role: event
    doc: A stretch between a runtime's work. Those of less than 100 µs are left out, except a capture's first.
    fields:
      - {name: start_ns, type: uint, doc: Monotonic clock when the work before it ended.}
      - {name: time_ns, type: uint, doc: Its length.}
      - {name: idle_ns, type: uint, doc: The part of it in which the program was on no CPU.}
  unfinished:
    id: 27
    from: daemon
    role: event
    doc: A run that was in progress when its process died.
    fields:
      - {name: start_ns, type: uint, doc: Monotonic clock at its call.}
      - {name: nodes, type: uint, doc: Its graph's nodes.}
      - {name: tokens, type: maybe, doc: The tokens that it took in.}

  ggml_family:
    id: 32
    from: host
    role: definition
    key: 1
    doc: Starts a definition, and replaces any earlier one with this number. Its tensors, splits
      and copies follow, each in order.
    fields:
      - {name: family, type: uint, doc: The host's number for it.}
      - {name: nodes, type: uint, doc: ggml's nodes. They are the first tensors.}
      - {name: tensors, type: uint, doc: Nodes and leaves.}
      - {name: splits, type: uint, doc: Number of splits.}
      - {name: copies, type: uint, doc: Number of copies.}
      - {name: model, type: text, doc: "The name of the file that its weights came from, or empty."}
      - {name: build, type: text, doc: "ggml's version and commit, or empty."}
      - {name: cpu_library, type: text, doc: "The name of the file that has its CPU code, or empty."}
      - {name: cpu_offers, type: text, doc: "The CPU's vector instructions, with a space after each."}
      - {name: runtime_uses, type: text, doc: Those that its CPU code was built for.}
  ggml_tensor:
    id: 33
    from: host
    role: part
    of: ggml_family
    doc: The next tensor of a definition.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: op, type: text, doc: ggml's name for the operation; empty for a leaf.}
      - {name: name, type: text, doc: The tensor's name.}
      - {name: type, type: text, doc: ggml's name for the element type.}
      - {name: is_view, type: uint, doc: 1 if the operation computes nothing.}
      - {name: is_input, type: uint, doc: 1 if the program marked it as an input.}
      - {name: is_output, type: uint, doc: 1 if the program marked it as an output.}
      - {name: storage, type: maybe, doc: The tensor whose memory it shares.}
      - name: sources
        type: rows
        doc: Its inputs by position; absent where one is omitted.
        columns: {tensor: maybe}
      - {name: is_unselected, type: uint, doc: 1 if the node is in the graph but is not run.}
      - {name: is_hinted, type: uint, doc: 1 if a hint lets a backend replace the operation.}
  ggml_split:
    id: 34
    from: host
    role: part
    of: ggml_family
    doc: The next split of a definition.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: first, type: uint, doc: Its first node.}
      - {name: count, type: uint, doc: Its number of nodes.}
      - {name: device, type: text, doc: The backend's name.}
      - {name: description, type: text, doc: The hardware's name.}
      - {name: kind, type: device_kind, doc: The kind of device.}
      - {name: asynchronous, type: uint, doc: 1 if the work can outlast the call.}
  ggml_copy:
    id: 35
    from: host
    role: part
    of: ggml_family
    doc: The next of the scheduler's copies in a definition.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: split, type: uint, doc: The split that needs it.}
      - {name: source, type: maybe, doc: The tensor read; absent for chosen parts of weights.}
      - {name: target, type: uint, doc: The tensor written.}
  ggml_buffer:
    id: 36
    from: host
    role: setting
    of: ggml_family
    key: 2
    doc: Sets one of a family's buffers for the runs that follow.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: slot, type: uint, doc: The number by which its shapes refer to the buffer.}
      - {name: key, type: uint, doc: Equal for the same buffer in every family.}
      - {name: name, type: text, doc: ggml's name for it.}
      - {name: bytes, type: uint, doc: Its size.}
      - {name: use, type: buffer_use, doc: What ggml says it holds.}
      - {name: device, type: text, doc: Whose memory it is; empty if that is not known.}
      - {name: is_per_device, type: uint, doc: "1 if it is spread over several devices, and the size is that of the largest part."}
  ggml_shapes:
    id: 37
    from: host
    role: rows
    of: ggml_family
    doc: Sets the sizes and places of some tensors for the runs that follow.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - name: tensors
        type: rows
        doc: Elements and strides for each dimension, size, buffer slot, offset, planned tasks, and
          why the node is on the CPU.
        columns:
          {tensor: uint, ne0: uint, ne1: uint, ne2: uint, ne3: uint, nb0: uint, nb1: uint,
           nb2: uint, nb3: uint, bytes: uint, buffer: maybe, offset: maybe, tasks_planned: maybe,
           fallback: fallback}
  ggml_run:
    id: 38
    from: host
    role: work
    of: ggml_family
    doc: Starts a run. It counts once all of its pieces have come.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: batch, type: batch, doc: One token or several.}
      - {name: pieces, type: uint, doc: "The records of its steps, nodes and threads that follow."}
      - {name: thread, type: uint, doc: The calling thread.}
      - {name: start_ns, type: uint, doc: Monotonic clock at the call.}
      - {name: time_ns, type: maybe, doc: Length of the call; absent if the profile skips the run.}
      - {name: commands, type: uint, doc: OpenCL commands that were enqueued for its nodes.}
      - {name: cpus, type: maybe, doc: CPUs in the affinity masks of the threads that have computed.}
      - {name: cpu_quota, type: maybe, doc: "The control groups' limit, in thousandths of a CPU."}
      - {name: checked_nodes, type: uint, doc: Nodes whose results were searched for NaN.}
      - {name: run, type: maybe, doc: "Its id, from 1. Where that is absent, `start_ns` is its id."}
      - {name: spans, type: maybe, doc: "The `ggml_span` records of splits and copies that will follow. Where that is absent, waits end the splits."}
      - {name: launches, type: uint, doc: Its Vulkan and CUDA commands.}
      - {name: tokens, type: maybe, doc: The tokens that it takes in.}
      - {name: sequences, type: maybe, doc: The sequences that they belong to.}
      - {name: host_ns, type: maybe, doc: Time on a CPU in the pause before it.}
      - {name: descheduled_ns, type: maybe, doc: Time in which one of its CPU threads was kept from running.}
      - {name: faults, type: maybe, doc: The process's page faults during the call.}
      - {name: major_faults, type: maybe, doc: Those that had to read from a disk.}
      - {name: fault_ns, type: maybe, doc: "Time in the kernel, or waiting for the disk, for each CPU thread. 0 without faults."}
  ggml_steps:
    id: 39
    from: host
    role: piece
    packing: by_place
    doc: What the calling thread did in a run, in order.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - name: steps
        type: rows
        doc: A split's call, a copy, or the wait for a split; its number; its start within the
          run; its length; the size of a CPU split's thread pool; the bytes that a copy moves.
          A `wait` ends when the split does, and so times it; a `wait_end_unknown` does not.
        columns:
          {kind: step_kind, index: uint, start_ns: uint, time_ns: maybe, threads: maybe, bytes: maybe}
  ggml_nodes:
    id: 40
    from: host
    role: piece
    packing: by_place
    doc: Times of consecutive nodes in a run.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: first, type: uint, doc: The first of these nodes.}
      - name: states
        type: rows
        doc: One for each node. A fused node counts in the last timed one. With `device`, its time
          is that of its OpenCL commands.
        columns: {timing: timing, threads_active: maybe}
      - name: times
        type: rows
        doc: One for each node whose timing is `hook` or `serialized`. The wait is summed over its
          threads.
        columns: {time_ns: uint, wait_ns: maybe}
      - name: starts
        type: rows
        doc: The start within the run of each timed node that did not begin as the one before it ended.
        columns: {node: uint, start_ns: uint}
  ggml_wait:
    id: 41
    from: host
    role: piece
    doc: A wait for a split, after its run's call had returned. Only runs without `spans` have these.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: kind, type: step_kind, doc: "`wait` or `wait_end_unknown`."}
      - {name: split, type: uint, doc: The split.}
      - {name: run, type: uint, doc: The run's id.}
      - {name: start_ns, type: uint, doc: Monotonic clock when the wait began.}
      - {name: time_ns, type: uint, doc: Its length.}
  ggml_threads:
    id: 42
    from: host
    role: piece
    packing: by_place
    doc: Each thread's own working time on nodes of a run.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - name: times
        type: rows
        doc: The thread is its index in the pool.
        columns: {node: uint, thread: uint, busy_ns: uint}
  ggml_contents:
    id: 43
    from: host
    role: piece
    doc: A piece of the ggml file of a graph that is about to run.
    fields:
      - {name: run, type: uint, doc: The run's id.}
      - {name: bytes, type: uint, doc: The size of the whole file.}
      - {name: offset, type: uint, doc: Where the piece belongs.}
      - {name: piece, type: bytes, doc: The piece.}
  ggml_values:
    id: 44
    from: host
    role: piece
    doc: The first node of the family's last run whose result had a NaN; or the first before it
      with plus infinity.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: run, type: uint, doc: The run's id.}
      - {name: node, type: uint, doc: The node.}
      - name: tensors
        type: rows
        doc: Its result, then each input that could be read, by position. The least and greatest
          finite values are the bits of 32-bit floats.
        columns:
          {input: maybe, elements: uint, nans: uint, infinities: uint, negative_infinities: uint,
           min: maybe, max: maybe}
  ggml_span:
    id: 45
    from: host
    role: piece
    doc: When a device worked on a queued split or copy of an earlier run, or when the program waited
      for a split. A `shared_split` has the time of itself and of some earlier splits together.
    fields:
      - {name: run, type: uint, doc: The run's id.}
      - {name: kind, type: span_kind, doc: What it is the time of.}
      - {name: split, type: uint, doc: "The split; for a copy, one on the device that made it."}
      - {name: copy, type: maybe, doc: The copy.}
      - {name: end_ns, type: maybe, doc: Monotonic clock at its end; absent if that was not seen.}
      - {name: time_ns, type: maybe, doc: Its length; absent unless both ends were seen.}
      - {name: earlier_splits, type: uint, doc: "Those that a `shared_split` covers, which had no time of their own."}
  ggml_experts:
    id: 46
    from: host
    role: piece
    doc: The experts that a layer chose in a run. It follows that run's other pieces.
    fields:
      - {name: run, type: uint, doc: The run's id.}
      - {name: node, type: uint, doc: The first product that used them.}
      - name: counts
        type: rows
        doc: How many tokens chose each expert.
        columns: {count: uint}

  opencl_device:
    id: 64
    from: host
    role: definition
    key: 1
    doc: A device, before its first command.
    fields:
      - {name: device, type: uint, doc: The host's number for it.}
      - {name: name, type: text, doc: "`CL_DEVICE_NAME`."}
      - {name: description, type: text, doc: The platform's name.}
      - {name: kind, type: device_kind, doc: The kind of device.}
  opencl_kernel:
    id: 65
    from: host
    role: definition
    key: 1
    doc: A kernel or an extension's function, before its first command.
    fields:
      - {name: kernel, type: uint, doc: "The host's number for it, from 1."}
      - {name: name, type: text, doc: The function's name.}
      - {name: names, type: text, doc: "Argument names, each followed by a newline; or empty."}
      - {name: types, type: text, doc: "Their types, likewise."}
      - name: arguments
        type: rows
        doc: What each is declared as. Where that is not known, the access is `may_write`.
        columns: {space: argument_space, access: access}
      - {name: local_bytes, type: maybe, doc: Local memory that it declares itself.}
      - {name: program, type: maybe, doc: "Counts the programs that differ in their source or their options, from 0."}
  opencl_command:
    id: 66
    from: host
    role: work
    doc: A successful enqueue.
    fields:
      - {name: sequence, type: u64, doc: Counts the commands of the process.}
      - {name: thread, type: u32, doc: The calling thread.}
      - {name: device, type: u32, doc: The queue's device.}
      - {name: queue, type: u32, doc: The host's number for the queue.}
      - {name: kernel, type: u32, doc: The kernel launched; 0 for none.}
      - {name: kind, type: command_kind, doc: Which call.}
      - {name: timed, type: uint, doc: 1 if its times will follow.}
      - name: sizes
        type: rows
        doc: Work sizes, one for each dimension.
        columns: {global: uint, local: maybe}
      - name: arguments
        type: bytes
        doc: "Nine bytes for each of the kernel's: a tag and a `u64`. Tags 1 to 8 give a value of so
          many bytes, which can be a memory's handle; 9 the size of a longer value; 10 a size with
          no value, as for local memory; 11 an SVM address; 12 a value that is withheld; 0 means unknown."
      - name: uses
        type: rows
        doc: Other memory that it touches, by handle, or by address if `is_svm`. Without `bytes`,
          all the rest of it. With `rows`, a rectangle whose rows have so many bytes.
        columns:
          {argument: uint, access: access, memory: uint, is_svm: uint, offset: uint, bytes: maybe,
           rows: uint, row_pitch: uint, slices: uint, slice_pitch: uint}
      - name: waits
        type: rows
        doc: The commands in its wait list, by how much earlier their sequence numbers are.
        columns: {earlier: uint}
      - {name: run, type: uint, doc: The id of the run behind it; 0 for none.}
      - {name: node, type: uint, doc: "That run's node, or a copy by its number after the nodes."}
      - {name: blocked_ns, type: maybe, doc: Length of a blocking call.}
      - {name: site, type: uint, doc: Where it was enqueued; 0 if that is not known.}
      - {name: content, type: uint, doc: "Sampled transfers of equal bytes have one number here; others have 0."}
      - {name: user_events, type: uint, doc: The user events in its wait list.}
  opencl_times:
    id: 67
    from: host
    role: piece
    packing: by_column
    doc: Times of finished commands, on the device's clock.
    fields:
      - {name: to_host_ns, type: sint, doc: Add this to reach the host's monotonic clock.}
      - {name: aligned, type: uint, doc: 1 if that difference is known.}
      - name: commands
        type: rows
        doc: The sequence number and the start, each as a difference from the row before; the
          length, absent for a failed command; and how long before its start it was queued and
          submitted.
        columns:
          {sequence: sint, start_ns: sint, time_ns: maybe, queue_delay_ns: maybe,
           submit_delay_ns: maybe}
  opencl_memory:
    id: 68
    from: host
    role: definition
    key: 1
    doc: A memory object or an SVM allocation, before its first use.
    fields:
      - {name: memory, type: uint, doc: "Its handle or address, which a later one can have again."}
      - {name: kind, type: memory_kind, doc: What it is.}
      - {name: buffer, type: uint, doc: "Counts allocations from 1. A sub-buffer has its parent's."}
      - {name: buffer_bytes, type: uint, doc: The allocation's size.}
      - {name: offset, type: uint, doc: Where this object lies in it.}
      - {name: bytes, type: uint, doc: This object's size.}
      - {name: device, type: maybe, doc: "The device of its context, if that has only one."}
      - {name: created_ns, type: maybe, doc: Monotonic clock when the allocation was made.}
      - {name: site, type: uint, doc: Where it was made; 0 if that is not known.}
  opencl_release:
    id: 69
    from: host
    role: end
    of: opencl_memory
    key: 1
    doc: The program has given up a memory object. An allocation ends with the last one in it.
    fields:
      - {name: memory, type: uint, doc: Its handle or address.}
      - {name: is_svm, type: uint, doc: 1 for an address.}
      - {name: released_ns, type: maybe, doc: Monotonic clock at that moment.}
  opencl_inventory:
    id: 70
    from: host
    role: end
    of: opencl_memory
    key: 0
    doc: Records were missed, so all memory objects are forgotten. The live ones follow.
    fields:
      - {name: objects, type: uint, doc: How many those are.}
  opencl_wait:
    id: 71
    from: host
    role: event
    doc: A thread was blocked until commands had finished.
    fields:
      - {name: kind, type: wait_kind, doc: In which call.}
      - {name: thread, type: uint, doc: The thread.}
      - {name: sequence, type: maybe, doc: Its last command.}
      - {name: start_ns, type: uint, doc: Monotonic clock at the call.}
      - {name: time_ns, type: uint, doc: Length of the call.}
  opencl_build:
    id: 72
    from: host
    role: event
    doc: A program was built, compiled or linked.
    fields:
      - {name: call, type: text, doc: The function's name.}
      - {name: code, type: sint, doc: What it returned.}
      - {name: time_ns, type: maybe, doc: Length of the call; absent if the build outlasted it.}
      - {name: kernels, type: text, doc: The names of its kernels.}
      - {name: log, type: text, doc: The start of the compiler's log if it failed.}
      - {name: end_ns, type: maybe, doc: Monotonic clock when the call returned.}
      - {name: program, type: maybe, doc: As in `opencl_kernel`.}
      - {name: source, type: maybe, doc: "Counts the sources and binaries, whatever their options."}
      - {name: devices, type: uint, doc: A number that is equal for builds for the same devices.}
      - {name: site, type: uint, doc: Where it was called; 0 if that is not known.}
  opencl_failure:
    id: 73
    from: host
    role: event
    doc: A call returned an error.
    fields:
      - {name: call, type: text, doc: The function's name.}
      - {name: code, type: sint, doc: The error.}
      - {name: at_ns, type: maybe, doc: Monotonic clock when it returned.}
      - {name: site, type: uint, doc: Where it was called; 0 if that is not known.}
      - {name: kernel, type: uint, doc: The kernel that it was about; 0 for none.}
      - name: sizes
        type: rows
        doc: The work sizes of a launch.
        columns: {global: uint, local: maybe}
      - {name: releases_null, type: uint, doc: 1 if it was to release a handle that is NULL.}
  opencl_alive:
    id: 74
    from: daemon
    role: definition
    key: 0
    doc: What the program has not released so far.
    fields:
      - name: objects
        type: rows
        doc: How many of each kind.
        columns: {kind: object_kind, count: uint}
  opencl_launch:
    id: 75
    from: host
    role: work
    packing: difference
    doc: The commonest `opencl_command` in a form that is cheap to write. It launches a kernel, its
      times will follow, and it has no uses, waits or run.
    fields:
      - {name: sequence, type: u64, doc: As there.}
      - {name: thread, type: u32, doc: As there.}
      - {name: device, type: u32, doc: As there.}
      - {name: queue, type: u32, doc: As there.}
      - {name: kernel, type: u32, doc: As there.}
      - {name: size0, type: u64, doc: "The global size, and above its 32 bits the local one or 0."}
      - {name: size1, type: u64, doc: The second dimension's; 0 if there is none.}
      - {name: size2, type: u64, doc: The third's.}
      - {name: arguments, type: bytes, doc: As there.}
      - {name: site, type: u32, doc: As there.}
  opencl_mark:
    id: 76
    from: host
    role: event
    doc: The program begins or ends a run. It takes a number among the commands.
    fields:
      - {name: sequence, type: uint, doc: That number.}
      - {name: thread, type: uint, doc: The calling thread.}
      - {name: begins, type: uint, doc: 1 for a beginning.}
      - {name: name, type: text, doc: The graph's name.}
  opencl_site:
    id: 77
    from: host
    role: definition
    key: 1
    doc: A place in the program that calls OpenCL, or a frame of the stack behind it.
    fields:
      - {name: site, type: uint, doc: "The host's number for it, from 1."}
      - {name: caller, type: uint, doc: The next frame outwards; 0 if there is none or it was not recorded.}
      - {name: file, type: text, doc: The path of the executable, the library or the Python source.}
      - {name: line, type: maybe, doc: The line of Python. The rest is then 0.}
      - {name: identity, type: uint, doc: "A hash of the file's program headers and notes, which include its build id."}
      - {name: address, type: uint, doc: "The return address, as the file counts addresses."}
      - {name: function, type: uint, doc: "The start of the function that holds it, likewise; else the address."}
  opencl_peak:
    id: 78
    from: host
    role: event
    doc: More of the objects that one site makes are alive than ever before.
    fields:
      - {name: site, type: uint, doc: The site.}
      - {name: kind, type: object_kind, doc: Their kind.}
      - {name: count, type: uint, doc: How many are alive.}
  opencl_calls:
    id: 79
    from: daemon
    role: event
    doc: The calls of one function that have returned since the last such record.
    fields:
      - {name: call, type: text, doc: The function's name.}
      - {name: count, type: uint, doc: How many.}
      - {name: time_ns, type: uint, doc: Their time.}
      - {name: is_sampled, type: uint, doc: 1 if that is scaled up from a sample of the calls.}
  opencl_unreturned:
    id: 80
    from: daemon
    role: definition
    key: 0
    doc: A call that has waited for a second or more, or in which the process has died.
    fields:
      - {name: call, type: text, doc: The function's name; empty once it has returned.}
      - {name: since_ns, type: maybe, doc: Monotonic clock at the start of a wait.}
      - {name: kernel, type: uint, doc: The kernel of a first launch; else 0.}

  launch_kernel:
    id: 88
    from: host
    role: definition
    key: 1
    doc: A Vulkan or CUDA kernel, before its first launch.
    fields:
      - {name: kernel, type: uint, doc: "The host's number for it, from 1."}
      - {name: name, type: text, doc: "Its name, which can be a mangled C++ one."}
  launches:
    id: 89
    from: host
    role: piece
    packing: by_column
    doc: Finished Vulkan or CUDA commands of one split of a run.
    fields:
      - {name: run, type: uint, doc: The run's id.}
      - {name: split, type: uint, doc: The split on whose device they ran.}
      - {name: start_ns, type: uint, doc: "Monotonic clock, from which the first row counts."}
      - name: commands
        type: rows
        doc: The node, as a difference from the row before, where -1 stands for the split itself
          and copies come after the nodes; the kind; the kernel, or the bytes moved, or 0; the queue;
          1 if no barrier parts it from the command before; its start, as a difference from the last
          end; and its length, which is absent if it was lost.
        columns:
          {node: sint, kind: launch_kind, subject: uint, queue: uint, is_unordered: uint,
           gap_ns: sint, time_ns: maybe}

  api_graph:
    id: 96
    from: host
    role: definition
    key: 1
    doc: Starts the description of a graph of another runtime.
    fields:
      - {name: graph, type: uint, doc: The host's number for it.}
      - {name: runtime, type: text, doc: The runtime's name.}
      - {name: name, type: text, doc: The graph's name.}
      - {name: origin, type: api_origin, doc: "Who describes it: the program, or a driver. A driver's graph is `nested` if it runs within a node of another."}
      - {name: model, type: text, doc: The name of its model's file.}
  api_buffer:
    id: 97
    from: host
    role: part
    of: api_graph
    doc: Its next buffer.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: name, type: text, doc: Its name.}
      - {name: device, type: text, doc: Whose memory it is.}
      - {name: bytes, type: maybe, doc: Its size.}
  api_operand:
    id: 98
    from: host
    role: part
    of: api_graph
    doc: Its next operand.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: name, type: text, doc: Its name.}
      - {name: role, type: api_role, doc: Its role.}
      - {name: type, type: text, doc: The element type.}
      - {name: shape, type: rows, doc: Innermost first., columns: {elements: uint}}
      - {name: bytes, type: maybe, doc: Its size.}
      - {name: number, type: maybe, doc: The runtime's own number for it.}
  api_detail:
    id: 99
    from: host
    role: part
    of: api_graph
    doc: More about an operand. What is absent or empty stays as it was.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: operand, type: uint, doc: The operand.}
      - {name: buffer, type: maybe, doc: The buffer that holds it.}
      - {name: offset, type: maybe, doc: Its place there.}
      - {name: value, type: text, doc: A constant's value.}
      - {name: subgraph, type: maybe, doc: The earlier description that it refers to.}
  api_node:
    id: 100
    from: host
    role: part
    of: api_graph
    doc: Its next node.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: op, type: text, doc: The operation.}
      - {name: name, type: text, doc: Its name.}
      - {name: device, type: text, doc: Where it runs.}
      - {name: inputs, type: rows, doc: Absent where one is omitted., columns: {operand: maybe}}
      - {name: outputs, type: rows, doc: What it writes., columns: {operand: maybe}}
      - {name: number, type: maybe, doc: The runtime's own number for it.}
  api_end:
    id: 101
    from: host
    role: part
    of: api_graph
    doc: Ends the description.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: nodes, type: uint, doc: How many it had.}
      - {name: operands, type: uint, doc: Likewise.}
  api_run:
    id: 102
    from: host
    role: work
    of: api_graph
    doc: Starts a run. It counts once its times have come.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: thread, type: uint, doc: The calling thread.}
      - {name: start_ns, type: maybe, doc: Monotonic clock at its start.}
      - {name: time_ns, type: maybe, doc: Its length.}
      - {name: timed_nodes, type: uint, doc: How many nodes' times follow.}
      - {name: timed_splits, type: uint, doc: How many splits' times follow those.}
      - {name: timed_kernels, type: uint, doc: How many kernels' times follow those.}
  api_times:
    id: 103
    from: host
    role: piece
    packing: by_place
    doc: The times of the run's next nodes, and after them of its splits and its kernels.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: times, type: rows, doc: One for each., columns: {time_ns: maybe}}
  api_forget:
    id: 104
    from: host
    role: end
    of: api_graph
    key: 1
    doc: The program has freed a description.
    fields:
      - {name: graph, type: uint, doc: The description.}
  api_shape:
    id: 105
    from: host
    role: setting
    of: api_graph
    key: 2
    doc: Sets an operand's sizes for the runs that follow.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: operand, type: uint, doc: The operand.}
      - {name: shape, type: rows, doc: Innermost first., columns: {elements: uint}}
      - {name: bytes, type: maybe, doc: Its size.}
  api_kernel:
    id: 106
    from: host
    role: part
    of: api_graph
    doc: One of the kernels by which a delegate runs the split of the last node.
    fields:
      - {name: graph, type: uint, doc: The description.}
      - {name: name, type: text, doc: The delegate's name for it.}
