title: memopro's three ideas, added one by one
samples: all
limit: 150
columns: [hit, over_trigger, false_trigger, calls_per_decision, tokens_per_decision]
rows:
  - {label: The paper's pipeline}
  - {label: With the ledger, conditions: [ledger]}
  - {label: And the watch list, conditions: [ledger, watch-list]}
  - {label: And once by construction, conditions: [ledger, watch-list, once]}
