# Pictures that are ready to open, by device and as a heat map. It needs Graphviz.
version: 1
dumps:
  - format: binary
  - format: summary
  - format: svg
  - format: svg
    color: time
    path: "heat-{graph}.svg"
