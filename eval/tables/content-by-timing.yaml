title: Content by timing
note: Outside the window, a row marked "only in the window" has null evidence, and the generator still decides.
limit: 150
columns: [hit, over_trigger, early]
rows:
  - label: Oracle, only in the window
    conditions: [oracle, in-window]
    published: {window: {Qwen3.8-27B: 77.3, GPT-5.3-Chat: 96}}
  - label: Oracle, always
    conditions: [oracle]
    published: {window: {GPT-5.3-Chat: 38}}
  - label: RAG, only in the window
    conditions: [rag, in-window]
    settings: {retriever.k: 5}
    published: {window: {GPT-5.3-Chat: 15.3}}
  - label: RAG, always
    conditions: [rag]
    settings: {retriever.k: 5}
