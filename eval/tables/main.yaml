title: Main results
columns: [hit, over_trigger, early, late, fires_per_clip]
rows:
  - {label: No memory, conditions: [no-memory]}
  - label: RAG
    conditions: [rag]
    ks: [1, 3, 5, 10, 20]
    published: {window: {Qwen3.8-27B: 7.0}, streaming: {Qwen3.8-27B: 1.0}}
  - label: Graph memory and gate
    published: {window: {Qwen3.8-27B: 37.5}, streaming: {Qwen3.8-27B: 33.3}}
  - label: With GRPO
    adapter: true
    published: {window: {Qwen3.8-27B: 42.4}}
