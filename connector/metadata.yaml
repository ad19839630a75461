type: hindspan

status:
  class: connector
  stability:
    beta: [logs_to_traces]
