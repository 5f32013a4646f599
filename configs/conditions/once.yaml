# The third idea: the checks let a matter be spoken once.
proposals: {checks: true}
