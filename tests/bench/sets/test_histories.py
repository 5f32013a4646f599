import json
from types import SimpleNamespace

import pytest
from huggingface_hub import errors

from memopro.bench.sets.histories import REVISION


def by_uid(facts):
    return {
        "total_bytes": 1,
        "histories": {
            u: {"size_bytes": f["bytes"], "n_records": f["records"], "sha256": f["sha256"], "token_count": 7}
            for u, f in facts.items()
        },
    }


def by_column(facts):
    return {key: {f["path"]: f[key] for f in facts.values()} for key in ("bytes", "records", "sha256")}


def as_list(facts):
    return [
        {
            "uid": u,
            "fileSize": str(f["bytes"]),
            "line_count": f["records"],
            "digest": {"value": f"sha256:{f['sha256'].upper()}"},
        }
        for u, f in facts.items()
    ]


@pytest.mark.parametrize("shape", [by_uid, by_column, as_list])
def test_a_manifest_is_understood_whatever_its_keys(prepare, release, shape):
    facts = {uid: release.facts(uid) for uid in "abc"}
    release.manifest.write_text(json.dumps(shape(facts)))
    assert "Histories: verified" in prepare().out
    facts["a"]["sha256"], facts["b"]["bytes"], facts["c"]["records"] = facts["b"]["sha256"], 5, 4
    release.manifest.write_text(json.dumps(shape(facts)))
    a, b, c = (line for line in prepare().err.splitlines() if line.startswith("Sample "))
    assert "its SHA-256 is" in a
    assert f"its size is {release.facts('b')['bytes']}, not 5" in b
    assert "its record count is 3, not 4" in c


def test_a_manifest_with_no_checksum_is_refused(prepare, release):
    release.manifest.write_text(json.dumps({"a": {"md5": "0" * 32, "bytes": 5}}))
    done = prepare()
    assert done.code == 2
    assert "no SHA-256 was found for sample a or any other" in done.err


def test_a_sample_that_the_manifest_omits_is_refused(prepare, release):
    release.manifest.write_text(json.dumps([release.facts("a"), release.facts("c")]))
    assert f"Sample b: {release.manifest} has no SHA-256 for it" in prepare().err


def test_the_manifest_beside_full_history_is_used(prepare, release):
    release.histories /= "full_history"
    assert "Histories: verified" in prepare().out


def test_a_folder_without_a_manifest_is_said_to_be_unverified(prepare, release):
    release.manifest.unlink()
    assert "NOT verified" in prepare().out
    assert "3 of them were not verified" in (release.out / "uids.txt").read_text()


def test_unverified_histories_have_their_lines_checked(prepare, release):
    release.manifest.unlink()
    release.history("a").write_text('{"cid": "c0", "day": 1, "t": 0}')
    release.history("b").unlink()
    err = prepare().err
    assert f"Sample a: {release.history('a')} line 1: text: it is missing" in err
    assert f"Sample b: {release.histories} has no b.jsonl" in err


@pytest.fixture
def hub(monkeypatch, release):
    hub = SimpleNamespace(asked=[], error=None)

    def download(repository, name, **options):
        assert (repository, options) == ("facebook/MemProBench", {"repo_type": "dataset", "revision": REVISION})
        hub.asked.append(name)
        if hub.error:
            raise hub.error
        return str(release.histories / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return hub


def refusal(kind, status):
    return kind("refused", response=SimpleNamespace(status_code=status, headers={}, request=None))


def test_only_the_histories_that_are_needed_are_downloaded(prepare, hub):
    assert "Histories: verified" in prepare("--limit", 1, hub=True).out
    assert prepare("--limit", 2, hub=True).code == 0
    assert [name for name in hub.asked if "manifest" not in name] == ["full_history/a.jsonl", "full_history/b.jsonl"]


def test_nothing_is_downloaded_while_a_video_is_missing(prepare, release, hub):
    (release.videos / "two.mp4").unlink()
    assert (prepare(hub=True).code, hub.asked) == (2, [])


def test_a_download_with_the_wrong_checksum_is_refused(prepare, release, hub):
    release.history("b").write_text("{}")
    done = prepare(hub=True)
    assert (done.code, release.out.exists()) == (2, False)
    assert "Sample b" in done.err
    assert "Delete it, and download it again" in done.err


@pytest.mark.parametrize(("kind", "status"), [(errors.GatedRepoError, 403), (errors.RepositoryNotFoundError, 401)])
def test_no_access_says_how_to_get_it(prepare, hub, kind, status):
    hub.error = refusal(kind, status)
    done = prepare(hub=True)
    assert done.code == 2
    assert "Sample a: you have no access" in done.err
    assert "hf auth login" in done.err


def test_no_network_is_not_blamed_on_access(prepare, hub):
    hub.error = errors.LocalEntryNotFoundError("no connection")
    done = prepare(hub=True)
    assert done.code == 1
    assert "could not be downloaded from facebook/MemProBench (no connection). Check the network" in done.err
