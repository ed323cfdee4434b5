description: About half of all calls meet some fault. Vary --seed to meet others.
rules:
  - {rate: 0.08, fault: status, status: 503, retry_after: 1}
  - {rate: 0.05, fault: status, status: 500}
  - {rate: 0.05, fault: reset}
  - {rate: 0.05, fault: tool_error}
  - {rate: 0.05, fault: truncate}
  - {rate: 0.05, fault: malformed}
  - {rate: 0.03, fault: stall, seconds: 10}
  - {effect: write, rate: 0.1, fault: timeout, commit: true, seconds: 10}
  - {effect: read, rate: 0.05, fault: empty}
  - {effect: read, rate: 0.2, fault: stale}
  - {rate: 0.2, fault: latency, median: 0.2, p99: 3}
