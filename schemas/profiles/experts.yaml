# Counts the experts that each layer of a mixture chooses. Nodes run one by one, so its times mean little.
version: 1
capture:
  experts: true
dumps:
  - format: binary
  - format: summary
