description: About one call in three fails on its first try. A retry gets through.
rules:
  - {attempts: [1], rate: 0.2, fault: status, status: 503, retry_after: 1}
  - {attempts: [1], rate: 0.15, fault: status, status: 500}
