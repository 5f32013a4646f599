# Nothing is remembered. A generator that can speak without evidence is still asked.
retriever: {kind: none}
gate: {kind: none}
generator: {needs_evidence: false}
