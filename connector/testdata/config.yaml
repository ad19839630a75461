hindspan/all:
  cluster_attribute: cluster
  join_wait: 10s
  timezone: Europe/Paris
  max_held_records: 7
  max_queued_spans: 8
hindspan/wrong:
  cluster_attribute: ""
  join_wait: 0s
  timezone: Nowhere
  max_held_records: 0
  max_queued_spans: -1
