# The first idea: what is still open is worked out as lines are remembered.
memory: {ledger: true}
