description: Each read has one field renamed, dropped, retyped or null.
rules:
  - {effect: read, rate: 0.25, fault: mutate, op: rename}
  - {effect: read, rate: 0.33, fault: mutate, op: drop}
  - {effect: read, rate: 0.5, fault: mutate, op: retype}
  - {effect: read, fault: mutate, op: "null"}
