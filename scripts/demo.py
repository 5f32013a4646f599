"""Sets everything up and runs `memopro demo`, with any options given."""

import subprocess
import sys

from environment import BIN, prepare

if __name__ == "__main__":
    try:
        prepare()
        sys.exit(subprocess.call([BIN / "memopro", "demo", *sys.argv[1:]]))
    except KeyboardInterrupt:
        sys.exit(130)
