"""Sets everything up, then runs ruff, mypy, the import check and the tests. Any options go to pytest."""

import subprocess
import sys

from environment import BIN, ROOT, prepare

CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"], ["pytest", *sys.argv[1:]]]

if __name__ == "__main__":
    prepare("[dev]")
    failed = [" ".join(check) for check in CHECKS if subprocess.call([BIN / check[0], *check[1:]], cwd=ROOT)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
