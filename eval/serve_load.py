"""Twenty clients read and write for a minute while a clip is watched. It starts a server and a memory of its own.

python -m eval.serve_load CLIP "A NOTE ABOUT SOMETHING IN IT" [--clients 20] [--seconds 60]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Load:
    def __init__(self, url: str, token: str) -> None:
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        self._url, self.delays = url, defaultdict[str, list[float]](list)
        self.errors: list[str] = []
        self.written: list[str] = []
        self.until = 0.0

    def ask(self, name: str, path: str, body: Any = None) -> Any:
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        request, start = (
            urllib.request.Request(self._url + path, data, self._headers),
            time.monotonic(),
        )
        try:
            with _DIRECT.open(request, timeout=600) as response:
                content = response.read()
        except OSError as error:
            self.errors.append(f"{path}: {error}")
            return None
        self.delays[name].append(time.monotonic() - start)
        return json.loads(content) if path.startswith("/api") else content

    def watch(self, clip: Path) -> int:
        """How many decisions it made."""
        watch = self.ask("upload", "/api/watches/video?again=true", clip.read_bytes())
        while (watch := self.ask("watch", f"/api/watches/{watch['id']}"))["state"] in ("starting", "watching"):
            time.sleep(0.5)
        self.errors += [watch["detail"]] * (watch["state"] == "failed")
        return len(watch["moments"])

    def keep_watching(self, clip: Path) -> int:
        decisions = 0
        while time.monotonic() < self.until:
            decisions += self.watch(clip)
        return decisions

    def client(self, number: int) -> None:
        while time.monotonic() < self.until:
            if self.ask("note", "/api/notes", {"text": (text := f"I saw bus {number} at stop {time.monotonic_ns()}.")}):
                self.written.append(text)
            for name, path in {
                "search": "/api/search?q=bus",
                "inbox": "/api/inbox",
                "loops": "/api/loops",
                "page": "/",
            }.items():
                self.ask(name, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("note")
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=60)
    args, memopro = parser.parse_args(), [sys.executable, "-m", "memopro"]
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(
            [*memopro, "serve", "--port", "0", "--json", "--memory", folder], stdout=subprocess.PIPE
        ) as server:
            try:
                assert server.stdout
                printed = json.loads(server.stdout.readline())
                token = Path(file).read_text() if (file := printed["token_file"]) else os.environ["MEMOPRO_TOKEN"]
                load = Load(printed["url"], token.strip())
                load.ask("note", "/api/notes", {"text": args.note})
                load.watch(args.clip)  # loads the models
                load.delays.clear()
                load.until = time.monotonic() + args.seconds
                with ThreadPoolExecutor(args.clients + 1) as pool:
                    watching = pool.submit(load.keep_watching, args.clip)
                    list(pool.map(load.client, range(args.clients)))
            finally:
                server.kill()
        stored = subprocess.run([*memopro, "export", "--memory", folder], capture_output=True, check=True).stdout
    lost = set(load.written) - {json.loads(line)["text"] for line in stored.splitlines()}
    counts = {
        "requests": sum(map(len, load.delays.values())),
        "writes": len(load.written),
        "decisions": watching.result(),
    }
    delays = {name: np.percentile(values, [50, 95]).round(2).tolist() for name, values in load.delays.items()}
    print(json.dumps(counts | {"errors": load.errors, "lost": len(lost), "median_and_p95_s": delays}))


if __name__ == "__main__":
    main()
