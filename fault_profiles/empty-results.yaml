description: Every read succeeds and finds nothing.
rules:
  - {effect: read, fault: empty}
