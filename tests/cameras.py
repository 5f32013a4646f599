"""A network camera on the loopback interface. It speaks RTSP with H.264 over TCP, and HTTP with Motion JPEG."""

import base64
import io
import re
import socketserver
import struct
import threading
from contextlib import suppress
from fractions import Fraction
from itertools import count
from urllib.parse import quote

import av
from footage import numbered

FPS = 20
_SDP = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


class Camera(socketserver.ThreadingTCPServer):
    """It films the number `showing`. Setting `off` ends its connections, and refuses new ones."""

    daemon_threads = True

    def __init__(self, scheme, password=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.showing, self.off, self.password = 1, threading.Event(), password
        self.shown = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.url = self.shown.replace("//", f"//me:{quote(password, safe='')}@" if password else "//") + "/live"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.off.set()
        self.shutdown()
        self.server_close()

    def film(self):
        for n in count():
            if self.off.wait(1 / FPS):
                return
            yield n, numbered(self.showing)


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            while not self.server.off.is_set() and (request := self._request()) and self._answer(request):
                pass

    def _request(self):
        return b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n") + b"\n", b"\n")).decode()

    def _answer(self, request):
        """Whether the conversation goes on."""
        method, turn = request.split()[0], re.search(r"CSeq: (\d+)", request)
        protocol, always = ("RTSP/1.0", f"CSeq: {turn[1]}\r\nSession: 1\r\n") if turn else ("HTTP/1.0", "")

        def reply(status, headers="", body=""):
            self.wfile.write(f"{protocol} {status}\r\n{always}{headers}\r\n{body}".encode())

        if self.server.password and base64.b64encode(f"me:{self.server.password}".encode()).decode() not in request:
            reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n')
            return bool(turn)
        headers = {
            "GET": "Content-Type: multipart/x-mixed-replace; boundary=frame\r\n",
            "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(_SDP)}\r\n",
            "SETUP": "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n",
        }
        reply("200 OK", headers.get(method, ""), _SDP if method == "DESCRIBE" else "")
        if send := {"GET": self._send_jpegs, "PLAY": self._send_rtp}.get(method):
            send()
        return not send

    def _send_jpegs(self):
        for _, image in self.server.film():
            image.save(jpeg := io.BytesIO(), "JPEG")
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")

    def _send_rtp(self):
        encoder, sequence = av.CodecContext.create("libx264", "w"), count()
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 64, 48, "yuv420p", Fraction(1, FPS)
        encoder.options = {"tune": "zerolatency", "g": "5"}
        for n, image in self.server.film():
            frame = av.VideoFrame.from_image(image).reformat(format="yuv420p")
            frame.pts = n
            for unit in re.split(b"\x00?\x00\x00\x01", b"".join(map(bytes, encoder.encode(frame))))[1:]:
                packet = struct.pack("!BBHII", 0x80, 96, next(sequence) % 65536, n * 90000 // FPS, 1) + unit
                self.wfile.write(struct.pack("!cBH", b"$", 0, len(packet)) + packet)
