# For a process that runs for weeks: every 100th run, and a summary that is renewed every 10 minutes.
version: 1
capture:
  skip_runs: 1
  every: 100
dumps:
  - format: binary
  - format: summary
    when: periodic
    every: 600s
