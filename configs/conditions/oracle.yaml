# The annotated memories are the evidence at every decision.
oracle: {evidence: true}
