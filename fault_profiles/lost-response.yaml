description: The first try of each write takes effect, but its answer never arrives.
rules:
  - {effect: write, attempts: [1], fault: timeout, commit: true}
