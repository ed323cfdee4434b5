- id: tooltape-scan
  name: tooltape scan
  description: Finds secrets and personal data left in cassettes, traces and cases.
  entry: tooltape scan
  language: python
  files: '(^|/)(cassettes|cases)/|\.jsonl(\.partial)?$'
  require_serial: true
