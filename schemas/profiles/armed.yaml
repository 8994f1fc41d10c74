# Nothing until `graphtap start PID`; then the default dumps.
version: 1
capture:
  start: on-demand
