// Sends the browser's camera to a watch, one frame at a time.

import { api } from "./api.js";

const EVERY_MS = 500;
const LONGEST_SIDE = 960;

export async function openCamera() {
  if (!navigator.mediaDevices) throw new Error("A browser lends its camera only to localhost or HTTPS. Serve with --cert.");
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  } catch (error) {
    const denied = error.name === "NotAllowedError";
    throw new Error(denied ? "The camera was not allowed. Allow it in the browser." : "No camera was found, or it is in use.");
  }
}

// The next frame waits for the last one's answer, so a slow network builds no backlog.
export async function sendFrames(video, stream, watchId) {
  const canvas = document.createElement("canvas");
  while (stream.active) {
    const pause = new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (video.videoWidth) {
      const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
      [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      const frame = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
      await api("POST", `watches/${watchId}/frames`, frame).catch((error) => {
        if (error.status === 404) throw error; // a watch that has ended says so itself, and a lost network may return
      });
    }
    await pause;
  }
}
