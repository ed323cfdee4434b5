description: >-
  The first call of each reading tool fails, and so does about one other call in three.
  A retry gets through.
rules:
  - {effect: read, calls: [1], fault: status, status: 503, retry_after: 1}
  - {attempts: [1], rate: 0.3, fault: status, status: 500}
