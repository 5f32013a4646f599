# The generator is not shown what it has already said.
generator: {sees_said: false}
