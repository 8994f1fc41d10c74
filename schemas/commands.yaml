# The command lines of graphtap and graphtapd. The parsers' tables, --help, the man pages, the
# completion and the reference page all come from here.
#
# options:  `letter` is the short form, and `value` names the argument. `words` are offered by the
#           completion; `profiles` stands for the built-in profiles, and `formats` and `styles` for
#           the words of a dump.
# takes:    `command` if a command follows, whose own options are then left alone; `process` if the
#           completion should offer the processes that the daemon knows.

filters: &filters
  - {name: from, value: TIME, doc: "Use only runs that start at or after this time: 90s or 1.5m from the start of the process, or a local time such as 03:00 or 2026-12-28T03:00."}
  - {name: to, value: TIME, doc: Use only runs that start before this time.}
  - {name: phase, value: P, doc: "Use only runs of this phase, such as prefill or decode."}
  - {name: graph, value: N, doc: Use only runs of this graph.}
  - {name: skip-runs, value: N, doc: Leave out the first N runs of each graph.}

programs:
  graphtap:
    section: "1"
    purpose: find out why a model is slow
    usage: ["VERB [ARGUMENT...]"]
    doc: Profiles the graphs that unmodified programs run on ggml, OpenCL, ONNX Runtime, LiteRT and onert. Each verb has --help.
    example: [graphtap run -o out -- llama-bench -m model.gguf]
    lists:
      ENVIRONMENT:
        GRAPHTAP_SOCKET: The daemon's socket. Without it, that is $XDG_RUNTIME_DIR/graphtap/socket if it exists, and else /run/graphtap/socket.
        GRAPHTAP_PROFILE: In a preloaded program, the name of a profile that the daemon knows.
        GRAPHTAP_ALLOW: In a preloaded program, any of arguments, logs, argv and contents, which may then be recorded.
        NO_COLOR: If it is set and not empty, a terminal gets no colour.
      EXIT STATUS:
        0, 1, 2: Success, a failure, and wrong usage. The verb run ends as its command did.
        3, 4: With diff --fail-above, a phase is slower than the limit allows, or reads so but cannot be told from noise.
      SEE ALSO:
        graphtapd(8): The daemon.
        share/doc/graphtap: The manual.
    verbs:
      run:
        purpose: profile a command
        usage: ["[-p PROFILE] [-o DIR] -- COMMAND..."]
        doc: Profiles the command and its children, with a daemon of its own. Each process that ran a graph gets the folder DIR/PROGRAM-PID. The exit status is the command's.
        takes: command
        options:
          - {name: profile, letter: p, value: PROFILE, words: profiles, doc: "What to capture and dump: a YAML file, or a built-in name. The default is named default."}
          - {name: output, letter: o, value: DIR, doc: Where the folders go. The default is graphtap-out.}
        example: [graphtap run -o out -- llama-bench -m model.gguf -p 64 -n 16]
      report:
        purpose: say why a captured program is slow
        usage: ["CAPTURE|PID [--all | --json | --csv TABLE] [--by KEY,...] [FILTER...]"]
        doc: "Says why a program is slow: the findings first, then where its time and memory go, what its threads and devices do, and how far the capture can be trusted. CAPTURE is a .gtap file, or the folder that holds a capture's files. PID is a process of yours that the daemon has captured."
        options:
          - {name: all, letter: a, doc: "Also give the tables by shape, layer and block, and the whole lists."}
          - {name: json, doc: "Give everything, for programs."}
          - {name: csv, value: TABLE, doc: "Give one table of the JSON, such as findings, ops, shapes or layers."}
          - {name: by, value: "KEY,...", words: threads tokens kv_length layer kernel site, doc: "Divide the time by threads, tokens, kv_length, layer, kernel or site."}
        filters: *filters
        example: [graphtap report out/llama-bench-4711, "graphtap report 4711 --from 03:00 --to 03:10"]
      diff:
        purpose: say what changed between two captures
        usage: ["BEFORE AFTER [MORE...] [--all | --json | --csv TABLE] [--fail-above PERCENT] [FILTER...]", "BEFORE AFTER -f html [-o PATH] [FILTER...]"]
        doc: Says for each phase whether it is slower or faster, and what differs between the set-ups. Then it lists the nodes that were added, removed, moved, resized, retyped, slower or faster, the greatest effect first. Changes within the noise are left out. Several captures are each compared with the first, in one table.
        options:
          - {name: all, letter: a, doc: "List every change, and not only the first 20."}
          - {name: json, doc: "Give everything, for programs."}
          - {name: csv, value: TABLE, words: phases differences changes comparisons, doc: "Give one table: phases, differences, changes or comparisons."}
          - {name: format, letter: f, value: html, words: html, doc: "Make the HTML page of AFTER, with the verdicts, and with its graph coloured by change."}
          - {name: output, letter: o, value: PATH, doc: The file for that page. The default is standard output.}
          - {name: fail-above, value: PERCENT, doc: "Exit with 3 if a phase is slower by more than this, and with 4 if one reads so but cannot be told from noise."}
        filters: *filters
        example: [graphtap diff main/llama-bench-4711 branch/llama-bench-4802 --fail-above 10]
      dump:
        purpose: make a page, a picture, a table or a trace from a capture
        usage: ["CAPTURE [-p PROFILE] [-f FORMAT] [--style S] [-o PATH] [FILTER...]"]
        doc: Makes dumps from a .gtap file, or from the folder that holds a capture's files. A format that holds one graph shows the one with the most time, unless --graph names another.
        options:
          - {name: profile, letter: p, value: PROFILE, words: profiles, doc: A YAML file or a built-in name. The default is the profile that the capture holds.}
          - {name: format, letter: f, value: FORMAT, words: formats, doc: "One of html, dot, svg, text, json, csv, runs, trace, perfetto, pprof, model-explorer, ggml and summary. Without it, all of the profile's dumps are made."}
          - {name: style, value: S, words: styles, doc: "For a picture, placement or operands. For text, folded, ssa or table."}
          - {name: set, value: KEYS, doc: "Keys of a profile's dump, in place of its entry. It can be repeated."}
          - {name: output, letter: o, value: PATH, doc: "A file or a folder. The default is standard output with -f, and else the capture's folder."}
        filters: *filters
        example: ["graphtap dump out/llama-bench-4711 -f svg --set 'select: {layer: 3}' > layer.svg"]
      check:
        purpose: check a profile
        usage: ["[--print] PROFILE...", --list | --schema]
        doc: Reports each mistake in a profile, with its file, line, column and cause. PROFILE is a YAML file or a built-in name.
        options:
          - {name: print, doc: Show a valid profile with what it extends and every default filled in.}
          - {name: list, doc: List the built-in profiles.}
          - {name: schema, doc: "Print a JSON Schema of profiles, for editors."}
        example: [graphtap check --print default > mine.yaml]
      doctor:
        purpose: say what can be seen here, or in a command
        usage: ["[PID | -- COMMAND...]"]
        doc: Checks the installation. With a command, it runs that, and says which runtimes it found, what can and cannot be seen there, and what to do about that. It keeps no dump. With a process id, it says the same of a process under the service, or why that is not captured. The exit status is 1 if the library is missing or nothing could be seen.
        takes: command
        example: [graphtap doctor -- llama-bench -m model.gguf -p 64 -n 4 -r 1]
      status:
        purpose: list the processes that the daemon knows
        usage: ["[--json]"]
        doc: Lists your processes that the daemon knows, its profiles, and its use of the disk. What is recorded and lost is counted in runs, or for OpenCL in commands.
        options:
          - {name: json, doc: "Give everything, for programs."}
        example: [graphtap status --json]
      top:
        purpose: show the nodes that take the most time in a running process
        usage: ["[PID] [-n COUNT] [-d SECONDS]"]
        doc: Shows the nodes that took the most time since its last update. Without PID, it takes your busiest process.
        takes: process
        options:
          - {name: count, letter: n, value: COUNT, doc: "Stop after so many updates. The default is 1, or no end on a terminal."}
          - {name: delay, letter: d, value: SECONDS, doc: The time between updates. The default is 2.}
        example: [graphtap top 4711]
      start:
        purpose: begin a capture of a running process
        usage: ["PID [--runs N] [--seconds S]"]
        doc: Begins a capture of a running process that has the library preloaded.
        takes: process
        options:
          - {name: runs, value: N, doc: "Stop after so many runs, or for OpenCL commands."}
          - {name: seconds, value: S, doc: Stop after so long.}
        example: [graphtap start 4711 --seconds 30]
      stop:
        purpose: end the capture of a process
        usage: ["PID"]
        doc: Ends a process's capture, and has its dumps made. The process goes on.
        takes: process
        example: [graphtap stop 4711]
      snapshot:
        purpose: write what a flight recorder holds
        usage: ["PID"]
        doc: Writes the last runs of a process, which its flight recorder holds in memory.
        takes: process
        example: [graphtap snapshot 4711 && graphtap get 4711]
      get:
        purpose: fetch a process's captures from the daemon
        usage: ["PID [-o DIR]"]
        doc: Copies the captures and dumps of a process of yours from the daemon, also after it has ended.
        takes: process
        options:
          - {name: output, letter: o, value: DIR, doc: Where its folders go. The default is the current one.}
        example: [graphtap get 4711 && graphtap dump llama-server-4711 -f summary]

  graphtapd:
    section: "8"
    purpose: capture every process that has libgraphtap.so preloaded
    usage: ["[--config FILE] [--socket PATH] [--output DIR] [OPTION...]"]
    doc: Captures every process that has libgraphtap.so preloaded, and writes its dumps. It runs in the foreground, or on the socket that systemd passes. SIGHUP reloads the profiles; if one is broken, the old ones stay. SIGTERM and SIGINT end all captures, and write their dumps.
    options:
      - {name: config, letter: c, value: FILE, doc: "A profile, a folder of them, or a built-in name. It can be repeated. The default is the built-in profiles."}
      - {name: socket, letter: s, value: PATH, doc: "Where to listen. The default is systemd's socket; else $GRAPHTAP_SOCKET; else for users other than root $XDG_RUNTIME_DIR/graphtap/socket; else /run/graphtap/socket."}
      - {name: shared, doc: "Let every user connect. Without it, who can connect follows the umask. Other users' folders go below DIR/user-UID."}
      - {name: output, letter: o, value: DIR, doc: Where the folders go. The default is graphtap-out.}
      - {name: metrics, value: FILE, doc: Keep a file for node_exporter's textfile collector. Only the daemon's user and group can read it.}
      - {name: user-connections, value: N, doc: Refuse a user's processes beyond so many. The default is 1024.}
      - {name: user-memory, value: SIZE, doc: Refuse a user's processes beyond so much memory in rings and flight recorders. The default is 8GiB.}
      - {name: user-disk, value: SIZE, doc: "Delete a user's oldest files beyond this size. The default is 2GiB, and 0 sets no limit."}
      - {name: max-age, value: TIME, doc: "Delete files that are older than this. The default is 30d, and 0 sets no limit."}
      - {name: version, doc: Print the release.}
    example:
      - graphtapd --socket /tmp/graphtap.sock --output out &
      - LD_PRELOAD=libgraphtap.so GRAPHTAP_SOCKET=/tmp/graphtap.sock llama-bench -m model.gguf
    lists:
      FILES:
        /etc/graphtap/*.yaml: The service's profiles.
        /var/lib/graphtap/captures: Its captures and dumps.
        /var/lib/graphtap/graphtap.prom: Its metrics.
        /run/graphtap/socket: Its socket.
      SEE ALSO:
        graphtap(1): The command that reads the captures.
        share/doc/graphtap/docs/service.md: Running it as a service.
