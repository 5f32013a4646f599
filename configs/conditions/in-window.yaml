# Outside the annotated window the evidence is null. The generator still decides.
oracle: {window: true}
