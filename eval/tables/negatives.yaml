title: Negatives
note: A negative is a clip whose memory was removed, so lower is better.
samples: negatives
limit: 150
headline: false_trigger
rows:
  - label: RAG
    conditions: [rag]
    settings: {retriever.k: 5}
    published: {window: {Qwen3.8-27B: 77.3}, streaming: {Qwen3.8-27B: 84.0}}
  - label: Graph memory and gate
    published: {window: {Qwen3.8-27B: 15.3}}
  - label: With GRPO
    adapter: true
    published: {window: {Qwen3.8-27B: 14.0}}
