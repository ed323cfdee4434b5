description: Every answer takes two seconds longer.
rules:
  - {fault: latency, seconds: 2}
