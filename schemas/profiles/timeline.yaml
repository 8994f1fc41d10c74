# The default dumps, and a timeline for Perfetto with each CPU thread's work.
version: 1
capture:
  thread_times: true
dumps:
  - format: binary
  - format: summary
  - format: dot
  - {format: text, style: folded}
  - format: trace
