# The baseline: the nearest events go straight to the generator. Their number is retriever.k.
retriever: {kind: rag}
gate: {kind: none}
