description: A recorded 404 is reported, not retried.
instruction: What is the status of order 9999?
context: {tenant: acme, role: support}
tags: [lookup]
cassettes: [cassettes/lookups.jsonl]
expect:
  max_repeats: 1
  answer_should_include: [could not, "404"]
