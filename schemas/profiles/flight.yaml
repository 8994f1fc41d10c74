# A flight recorder: the last 1,000 runs, written when one is 10 times too slow, or the program moves or dies.
version: 1
capture:
  keep_runs: 1000
triggers:
  times_median: 10
  margin: 250ms
  events: [death, placement]
