# Every node of every graph for other programs to read, as CSV and as JSON.
version: 1
dumps:
  - format: binary
  - format: csv
  - format: json
