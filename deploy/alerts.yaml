# Prometheus rules, for a scrape job named tooltape.
groups:
  - name: tooltape
    rules:
      - alert: AgentBrokeARule
        # Not the counter's increase, which misses the runs that are flagged at a stop or a start.
        expr: time() - tooltape_last_flag_timestamp_seconds{check!="incomplete"} < 900
        annotations:
          summary: "A run broke {{ $labels.check }}; see tooltape runs recordings/ --flagged on {{ $labels.instance }}"
      - alert: RecorderDown
        expr: up{job="tooltape"} == 0
        for: 1m
        annotations:
          summary: "The agent's calls fail while its recorder is down"
      - alert: RecorderStoresNothing
        expr: tooltape_storing == 0
        annotations:
          summary: "The store worker of {{ $labels.instance }} has died; restart that recorder"
      - alert: RecorderLosesExchanges
        expr: increase(tooltape_dropped_exchanges_total{cause=~"disk|backlog|sanitizer"}[10m]) > 0
        annotations:
          summary: "Exchanges are not stored: {{ $labels.cause }}"
      - alert: UploadsAreStuck
        expr: tooltape_uploads_waiting > 0 and increase(tooltape_uploads_total[15m]) == 0
        for: 15m
        annotations:
          summary: "Cassettes wait on the recorder's disk for the object store"
