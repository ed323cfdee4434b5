description: A search is a POST, but tooltape.yaml declares it a read.
instruction: Find kettle.
context: {tenant: acme, role: support}
tags: [lookup]
cassettes: [cassettes/searches.jsonl]
expect:
  must_call: [{tool: search, arguments: {query: kettle}}]
  writes: []
  answer_should_include: [order 1042]
