title: Transfer to other footage
note: The paper's figures for this table could not be checked against a source, so none is shown.
limit: 100
columns: [hit, over_trigger]
rows:
  - {label: No memory, conditions: [no-memory]}
  - {label: RAG, conditions: [rag], settings: {retriever.k: 5}}
  - {label: Graph memory and gate}
  - {label: With GRPO, adapter: true}
