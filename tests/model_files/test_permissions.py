"""Who may read and write a model file, before and after a save."""

import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace.model_files import editing, load, save

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these are POSIX permissions")
as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can be others")
ANA, BEN, TEAM = 60001, 60002, 60010


@pytest.fixture
def path():
    """In a folder that every user may write, unlike pytest's own."""
    before = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        save(ks.MPCA(), Path(folder, "first"))  # imports all that a save needs, as this user
        yield Path(folder, "people.model")
    os.umask(before)


@contextmanager
def acting_as(user, *groups):
    before = os.getgroups()
    os.setgroups(groups)
    os.setresgid(user, user, 0)
    os.setresuid(user, user, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups(before)


def rights(path):
    status = path.stat()
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid


@pytest.mark.parametrize(
    ("model", "mode"),
    [
        (ks.Recognizer(), 0o600),
        (make_pipeline(ks.MPCA(), ks.Gallery()), 0o600),
        (ks.MPCA(), 0o644),
    ],
    ids=["recognizer", "gallery", "projection"],
)
def test_a_new_file_of_people_is_its_owners_alone(path, model, mode):
    save(model, path)
    assert rights(path)[0] == mode
    path.chmod(0o664)
    save(model, path)
    assert rights(path)[0] == 0o664


def test_a_read_only_file_stays_as_it_is(path):
    save(ks.MPCA(1), path)
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*people\.model"):
        save(ks.MPCA(2), path)
    with pytest.raises(PermissionError), editing(path):
        pytest.fail("the edit began")
    assert load(path).ranks == 1


def test_the_file_and_then_its_folder_are_synced(path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())))
    save(ks.MPCA(), path)
    inodes = [(status.st_ino, renamed) for status, renamed in synced]
    assert inodes == [(path.stat().st_ino, False), (path.parent.stat().st_ino, True)]


@as_root
def test_root_keeps_the_owner_and_the_group(path):
    save(ks.MPCA(), path)
    os.chown(path, ANA, TEAM)
    path.chmod(0o640)
    save(ks.MPCA(), path)
    assert rights(path) == (0o640, ANA, TEAM)


@as_root
@pytest.mark.parametrize("lock_mode", [None, 0o644, 0o600])
def test_a_colleague_can_edit_past_a_leftover_lock(path, lock_mode):
    with acting_as(ANA, TEAM):
        save(ks.MPCA(1), path)
        os.chown(path, -1, TEAM)
        path.chmod(0o660)
        if lock_mode:
            (lock := path.with_name(".people.model.lock")).touch()
            lock.chmod(lock_mode)
    with acting_as(BEN, TEAM), editing(path) as model:
        model.ranks = 2
    assert (load(path).ranks, rights(path)) == (2, (0o660, BEN, TEAM))


@as_root
def test_no_save_gets_past_the_files_rights_or_gives_them_to_another_group(path):
    save(ks.MPCA(1), path)
    os.chown(path, ANA, TEAM)
    path.chmod(0o640)
    for user, groups, cause in [(BEN, [TEAM], "read-only"), (ANA, [], "group")]:
        with acting_as(user, *groups), pytest.raises(PermissionError, match=cause):
            save(ks.MPCA(2), path)
    assert (load(path).ranks, rights(path)) == (1, (0o640, ANA, TEAM))
