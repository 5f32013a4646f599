// Runs on the browser's audio thread, and hands each block over as 16-bit samples.

registerProcessor("samples", class extends AudioWorkletProcessor {
  process([[channel]]) {
    if (channel) this.port.postMessage(Int16Array.from(channel, (sample) => Math.max(-1, Math.min(1, sample)) * 32767));
    return true;
  }
});
