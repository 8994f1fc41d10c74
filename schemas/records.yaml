# Every record that the library, the daemon and the capture file exchange.
#
# Stored captures depend on this file. Never reuse an id, reorder fields or enum words, or add a
# column to rows: append a field, a word or a record instead.
#
# from:  link    on the socket only
#        host    written to a ring by the library, and stored
#        daemon  stored by the daemon; refused if a host sends it
# work:  the record stands for one run or command

enums:
  device_kind: [unknown, cpu, gpu, accelerator]
  buffer_use: [unknown, weights, compute, state]
  batch: [unknown, single, batch]
  fallback: [none, unsupported, weights_on_cpu, unknown]
  timing: [none, hook, device, split, serialized, fused]
  step_kind: [unknown, split, copy, wait, blind_wait]
  access: [unknown, read, write, may_write, update]
  loss: [unknown, ring_full, no_daemon, host_limit, unreadable, model_limit]
  ending: [unknown, exited, daemon_stopped, bad_data]
  command_kind:
    [unknown, kernel, native_kernel, read_buffer, write_buffer, copy_buffer, fill_buffer,
     read_buffer_rect, write_buffer_rect, copy_buffer_rect, read_image, write_image, copy_image,
     fill_image, copy_image_to_buffer, copy_buffer_to_image, map_buffer, map_image, unmap, migrate]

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
  settings:
    id: 2
    from: link
    doc: The daemon's answer to `hello`.
    fields:
      - {name: protocol, type: uint, doc: The daemon's version of the same.}
      - {name: buffer_bytes, type: uint, doc: Room for all rings together.}
      - {name: skip_runs, type: uint, doc: Runs of each graph to leave out first.}
      - {name: every, type: uint, doc: Keep every Nth run after those.}
      - {name: serialize, type: uint, doc: 1 to cut splits into nodes where no hook times them.}
      - {name: thread_times, type: uint, doc: 1 to send each thread's own times.}
  attach:
    id: 3
    from: link
    doc: Carries the sealed memfd that holds the rings.
    fields:
      - {name: buffer_bytes, type: uint, doc: The size that the rings were laid out for.}
  wake:
    id: 4
    from: link
    doc: Asks the daemon to drain now.
    fields:
      - {name: sequence, type: uint, doc: Batches published so far.}

  process:
    id: 16
    from: daemon
    doc: The first record of a capture.
    fields:
      - {name: pid, type: uint, doc: Process id as the daemon sees it.}
      - {name: uid, type: uint, doc: User id.}
      - {name: program, type: text, doc: Base name of the program.}
      - {name: resumed, type: uint, doc: 1 if an earlier capture holds the start of this process.}
  loss:
    id: 17
    from: daemon
    doc: Runs or commands dropped since the previous record of this cause.
    fields:
      - {name: cause, type: loss, doc: Why.}
      - {name: count, type: uint, doc: How many.}
  ending:
    id: 18
    from: daemon
    doc: The last record of a capture.
    fields:
      - {name: cause, type: ending, doc: What ended it.}
  notice:
    id: 19
    from: host
    doc: What a driver has found in this process, or cannot see there.
    fields:
      - {name: message, type: text, doc: One sentence for the user.}
      - {name: is_finding, type: uint, doc: 1 if it is no problem.}

  ggml_family:
    id: 32
    from: host
    doc: Starts a definition, and replaces any earlier one with this number. Its tensors, splits
      and copies follow, each in order.
    fields:
      - {name: family, type: uint, doc: The host's number for it.}
      - {name: nodes, type: uint, doc: ggml's nodes. They are the first tensors.}
      - {name: tensors, type: uint, doc: Nodes and leaves.}
      - {name: splits, type: uint, doc: Number of splits.}
      - {name: copies, type: uint, doc: Number of copies.}
  ggml_tensor:
    id: 33
    from: host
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
  ggml_split:
    id: 34
    from: host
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
    doc: The next of the scheduler's copies in a definition.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: split, type: uint, doc: The split that needs it.}
      - {name: source, type: maybe, doc: The tensor read; absent for chosen parts of weights.}
      - {name: target, type: uint, doc: The tensor written.}
  ggml_buffer:
    id: 36
    from: host
    doc: Sets one of a family's buffers for the runs that follow.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: slot, type: uint, doc: The number by which its shapes refer to the buffer.}
      - {name: key, type: uint, doc: Equal for the same buffer in every family.}
      - {name: name, type: text, doc: ggml's name for it.}
      - {name: bytes, type: uint, doc: Its size.}
      - {name: use, type: buffer_use, doc: What ggml says it holds.}
      - {name: device, type: text, doc: Whose memory it is; empty if that is not known.}
  ggml_shapes:
    id: 37
    from: host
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
    work: true
    doc: Starts a run. It counts once all of its pieces have come.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: batch, type: batch, doc: One token or several.}
      - {name: pieces, type: uint, doc: "The records of its steps, nodes and threads that follow."}
      - {name: thread, type: uint, doc: The calling thread.}
      - {name: start_ns, type: uint, doc: Monotonic clock at the call.}
      - {name: time_ns, type: maybe, doc: Length of the call; absent if the profile skips the run.}
  ggml_steps:
    id: 39
    from: host
    doc: What the calling thread did in a run, in order.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - name: steps
        type: rows
        doc: A split's call, a copy, or the wait for a split; its number; its start within the
          run; its length; the size of a CPU split's thread pool; the bytes that a copy moves.
          A `wait` ends when the split does, and so times it; a `blind_wait` does not.
        columns:
          {kind: step_kind, index: uint, start_ns: uint, time_ns: maybe, threads: maybe, bytes: maybe}
  ggml_nodes:
    id: 40
    from: host
    doc: Times of consecutive nodes in a run.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: first, type: uint, doc: The first of these nodes.}
      - name: states
        type: rows
        doc: One for each node. A fused node counts in the last timed one.
        columns: {timing: timing, threads_active: maybe}
      - name: times
        type: rows
        doc: One for each node whose timing is `hook` or `serialized`. The wait is summed over its
          threads.
        columns: {time_ns: uint, wait_ns: maybe}
  ggml_wait:
    id: 41
    from: host
    doc: A wait for a split of the family's last run, after that run's call had returned.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - {name: kind, type: step_kind, doc: "`wait` or `blind_wait`."}
      - {name: split, type: uint, doc: The split.}
      - {name: run_start_ns, type: uint, doc: Identifies the run.}
      - {name: start_ns, type: uint, doc: Monotonic clock when the wait began.}
      - {name: time_ns, type: uint, doc: Its length.}
  ggml_threads:
    id: 42
    from: host
    doc: Each thread's own working time on nodes of a run.
    fields:
      - {name: family, type: uint, doc: The definition.}
      - name: times
        type: rows
        doc: The thread is its index in the pool.
        columns: {node: uint, thread: uint, busy_ns: uint}

  opencl_device:
    id: 64
    from: host
    doc: A device, before its first command.
    fields:
      - {name: device, type: uint, doc: The host's number for it.}
      - {name: name, type: text, doc: "`CL_DEVICE_NAME`."}
      - {name: description, type: text, doc: The platform's name.}
      - {name: kind, type: device_kind, doc: The kind of device.}
      - {name: key, type: uint, doc: Equal for one device that racing threads gave two numbers.}
  opencl_kernel:
    id: 65
    from: host
    doc: A kernel, before its first launch.
    fields:
      - {name: kernel, type: uint, doc: The host's number for it.}
      - {name: name, type: text, doc: The function's name.}
      - {name: arguments, type: text, doc: "Argument names, each followed by a comma; or empty."}
  opencl_command:
    id: 66
    from: host
    work: true
    doc: A successful enqueue.
    fields:
      - {name: sequence, type: uint, doc: Counts the commands of the process.}
      - {name: kind, type: command_kind, doc: Which call.}
      - {name: thread, type: uint, doc: The calling thread.}
      - {name: device, type: uint, doc: The queue's device.}
      - {name: queue, type: uint, doc: The host's number for the queue.}
      - {name: kernel, type: maybe, doc: The kernel launched.}
      - {name: timed, type: uint, doc: 1 if its times will follow.}
      - name: sizes
        type: rows
        doc: Work sizes, one for each dimension.
        columns: {global: uint, local: maybe}
      - name: uses
        type: rows
        doc: The memory that it touches. Sub-buffers are ranges of their parent.
        columns:
          {argument: uint, access: access, buffer: uint, buffer_bytes: uint, offset: uint,
           bytes: uint}
  opencl_times:
    id: 67
    from: host
    doc: Times of finished commands, on the device's clock.
    fields:
      - {name: device, type: uint, doc: The device.}
      - {name: to_host_ns, type: sint, doc: Add this to reach the host's monotonic clock.}
      - name: commands
        type: rows
        doc: The sequence number and the start, each as a difference from the row before; the
          length, absent for a failed command; and how long it had been queued at its start.
        columns: {sequence: sint, start_ns: sint, time_ns: maybe, queued_ns: maybe}
  opencl_release:
    id: 68
    from: host
    doc: No later command can use this buffer.
    fields:
      - {name: buffer, type: uint, doc: The buffer.}
      - {name: sequence, type: uint, doc: The number that the next command gets.}
