"""The notebook's Git repository. No hook, filter or signing program of the user's Git settings is run."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memopro.errors import InputError, MemoproError

MEMOPRO, OWNER = "memopro", "owner"
_FILE = 0o100644

Contents = Mapping[str, bytes | None]
"""By page. None is a page that is not there."""


@dataclass(frozen=True)
class Change:
    id: str
    time: datetime
    author: str
    message: str
    pages: tuple[str, ...]


class Repository:
    def __init__(self, root: Path) -> None:
        self._root = root

    def check(self) -> None:
        """Before any page is touched."""
        for name in ("index.lock", "HEAD.lock", "MERGE_HEAD", "rebase-merge", "rebase-apply"):
            if (path := self._root / ".git" / name).exists():
                raise MemoproError(
                    f"Git is busy in the notebook: {path} is there. Finish in Git, or delete it if none is running."
                )
        with self._opened():
            pass

    def commit(self, message: str, author: str, contents: Contents) -> str | None:
        """Of these pages alone, and only if they differ from the last commit's."""
        from dulwich.objects import Blob

        with self._opened() as repo:
            head = _head(repo)
            files = _files(repo, head)
            blobs = {
                os.fsencode(page): data if data is None else Blob.from_string(data) for page, data in contents.items()
            }
            blobs = {
                name: blob
                for name, blob in blobs.items()
                if files.get(name, (None,))[0] != (None if blob is None else blob.id)
            }
            if not blobs:
                return None
            for name, blob in blobs.items():
                if blob is None:
                    del files[name]
                else:
                    repo.object_store.add_object(blob)
                    files[name] = (blob.id, _FILE)
            commit = _commit(_tree(repo, files), [head.id] if head else [], message, author)
            repo.object_store.add_object(commit)
            if not repo.refs.set_if_equals(b"HEAD", head and head.id, commit.id):
                raise MemoproError(f"{self._root} got another commit meanwhile. Try again.")
            self._stage(repo, {name: files.get(name) for name in blobs})
            return commit.id.decode()[:10]

    def changes(self, page: str | None = None, most: int | None = None) -> list[Change]:
        """The newest first."""
        with self._opened() as repo:
            if not _head(repo):
                return []
            return [
                Change(
                    step.commit.id.decode()[:10],
                    datetime.fromtimestamp(step.commit.commit_time),
                    step.commit.author.decode(errors="replace").partition(" <")[0],
                    step.commit.message.decode(errors="replace").strip().partition("\n")[0],
                    tuple(_difference(repo, step.commit)),
                )
                for step in repo.get_walker(paths=[os.fsencode(page)] if page else None, max_entries=most, order="topo")
            ]

    def sides(self, change_id: str) -> dict[str, tuple[bytes | None, bytes | None]]:
        """Each page that a change touched, before and after it."""
        with self._opened() as repo:
            steps = repo.get_walker() if _head(repo) and len(change_id) >= 4 else []
            found = [step.commit for step in steps if step.commit.id.decode().startswith(change_id.lower())]
            if len(found) != 1:
                raise InputError(f"{change_id[:40]!r} is not one change. `memopro notebook log` lists them.")
            pairs = _difference(repo, found[0])
            return {page: (old and repo[old].data, new and repo[new].data) for page, (old, new) in pairs.items()}

    def holding(self, has: Callable[[bytes], bool]) -> int:
        """How many commits, on any branch, hold a page of which `has` is true."""
        with self._opened() as repo:
            verdicts: dict[bytes, bool] = {}
            for commit in (commits := _every_commit(repo)):
                for sha, _ in _files(repo, commit).values():
                    if sha not in verdicts:
                        verdicts[sha] = sha in repo.object_store and has(repo[sha].data)
            return sum(any(verdicts[sha] for sha, _ in _files(repo, commit).values()) for commit in commits)

    def rewrite(self, cleaned: Callable[[bytes], bytes]) -> None:
        """Passes every page of every commit through `cleaned`, and destroys the old ones."""
        import shutil

        from dulwich.gc import garbage_collect
        from dulwich.objects import Blob

        with self._opened() as repo:
            blobs: dict[bytes, bytes] = {}
            commits: dict[bytes, bytes] = {}
            for old in reversed(_every_commit(repo)):
                for sha, _ in (files := _files(repo, old)).values():
                    if sha not in blobs and sha in repo.object_store:
                        repo.object_store.add_object(blob := Blob.from_string(cleaned(repo[sha].data)))
                        blobs[sha] = blob.id
                new = old.copy()
                new.tree = _tree(repo, {name: (blobs.get(sha, sha), mode) for name, (sha, mode) in files.items()})
                new.parents, new.gpgsig = [commits.get(parent, parent) for parent in old.parents], None
                repo.object_store.add_object(new)
                commits[old.id] = new.id
            for name, sha in _tips(repo).items():
                repo.refs[name] = commits.get(sha, sha)
            self._stage(repo, _files(repo, _head(repo)))
            for stale in ("logs", "objects/info/commit-graphs"):  # they name the old commits
                shutil.rmtree(self._root / ".git" / stale, ignore_errors=True)
            for stale in ("ORIG_HEAD", "objects/info/commit-graph", "objects/pack/multi-pack-index"):
                (self._root / ".git" / stale).unlink(missing_ok=True)
        with self._opened() as repo:
            garbage_collect(repo, grace_period=0)

    def _stage(self, repo: Any, files: Mapping[bytes, tuple[bytes, int] | None]) -> None:
        """So that `git status` agrees with the commit."""
        from dulwich.index import IndexEntry

        index = repo.open_index()
        for name, found in files.items():
            if found:  # with no times, Git compares the contents
                index[name] = IndexEntry(0, 0, 0, 0, found[1], 0, 0, 0, found[0])
            elif name in index:
                del index[name]
        index.write()

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from dulwich.file import FileLocked
        from dulwich.repo import Repo

        try:
            is_new = not (self._root / ".git").exists()
            with Repo.init(str(self._root), shared_repository="0600") if is_new else Repo(str(self._root)) as repo:
                yield repo
        except MemoproError:
            raise
        except FileLocked as error:
            raise MemoproError(
                f"Git is busy in {self._root}. Wait, or delete its .lock file if none is running."
            ) from error
        except Exception as error:  # dulwich has no base for what a damaged repository raises
            raise MemoproError(
                f"{self._root / '.git'} cannot be used ({type(error).__name__}). Run `git fsck` there, or move it away "
                "to start a new history."
            ) from error


def _head(repo: Any) -> Any:
    try:
        return repo[repo.head()]
    except KeyError:
        return None


def _tips(repo: Any) -> dict[bytes, bytes]:
    """A tag stands for its commit."""
    return {name: repo.get_peeled(name) for name in repo.get_refs()}


def _every_commit(repo: Any) -> list[Any]:
    tips = list(set(_tips(repo).values()))
    return [step.commit for step in repo.get_walker(include=tips, order="topo")] if tips else []


def _files(repo: Any, commit: Any) -> dict[bytes, tuple[bytes, int]]:
    from dulwich.object_store import iter_tree_contents

    return {e.path: (e.sha, e.mode) for e in iter_tree_contents(repo.object_store, commit.tree)} if commit else {}


def _tree(repo: Any, files: Mapping[bytes, tuple[bytes, int]]) -> bytes:
    from dulwich.index import commit_tree

    return commit_tree(repo.object_store, [(name, sha, mode) for name, (sha, mode) in files.items()])


def _difference(repo: Any, commit: Any) -> dict[str, tuple[Any, Any]]:
    before = repo[commit.parents[0]].tree if commit.parents else None
    found = repo.object_store.tree_changes(before, commit.tree)
    return {os.fsdecode(new or old): shas for (old, new), _, shas in found}


def _commit(tree: bytes, parents: list[bytes], message: str, author: str) -> Any:
    from dulwich.objects import Commit

    commit: Any = Commit()
    commit.tree, commit.parents, commit.message = tree, parents, f"{message}\n".encode()
    commit.author = commit.committer = f"{author} <{author}@localhost>".encode()
    commit.author_time = commit.commit_time = int(time.time())
    commit.author_timezone = commit.commit_timezone = time.localtime().tm_gmtoff // 60 * 60
    return commit
