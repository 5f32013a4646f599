title: Ablations, without GRPO
limit: 150
columns: [hit, over_trigger, fires_per_clip]
rows:
  - label: Full
    published: {window: {Qwen3.8-27B: 37.3}}
  - label: Without the gate
    conditions: [no-gate]
    published: {window: {Qwen3.8-27B: 24.0}}
  - label: RAG for the graph
    conditions: [rag-for-graph]
    settings: {retriever.k: 5}
    published: {window: {Qwen3.8-27B: 20.7}}
  - label: Past reminders hidden
    conditions: [hide-said]
    published: {window: {Qwen3.8-27B: 8.0}}
