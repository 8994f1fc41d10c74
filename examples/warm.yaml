# The default dumps, without each graph's first run: it compiles kernels and starts threads.
version: 1
capture:
  skip_runs: 1
