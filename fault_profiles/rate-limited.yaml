description: Two calls get through every two seconds. The rest get 429 with Retry-After.
rules:
  - {fault: rate_limit, limit: 2, seconds: 2}
