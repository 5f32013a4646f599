title: The cpu profile
note: n is positives + negatives. The RAG and ungated rows keep the watch list and the once-only check.
config: cpu
samples: all
columns: [hit, over_trigger, false_trigger]
rows:
  - {label: No memory, conditions: [no-memory]}
  - {label: RAG, conditions: [rag], settings: {retriever.k: 5}}
  - {label: Oracle, conditions: [oracle]}
  - {label: Without the gate, conditions: [no-gate]}
  - {label: Full system}
