import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from generated_faces import labelled, people
from kronspace import Recognizer

FACES = people(7, 4)
NAMES = ["ana", "[red]", "李"]


def write(folder, faces):
    folder.mkdir(parents=True)
    for i, face in enumerate(faces):
        Image.fromarray(face).resize((60 + i, 70)).save(folder / f"{i}.png")
    return folder


@pytest.fixture
def model(cli, tmp_path):
    for name, faces in zip(NAMES, FACES, strict=False):
        write(tmp_path / "people" / name, faces[:3])
    status, out, err = cli("train", tmp_path / "people", "-o", tmp_path / "model")
    assert status == 0
    assert "3 people, 9 images" in out
    assert "warning: Too few people" in err
    return tmp_path / "model"


def test_identify_names_files_and_folders(cli, model, tmp_path):
    probes = write(tmp_path / "probes", FACES[:4, 3])
    status, out, _ = cli("identify", model, probes, probes / "1.png", "--json", "--runners-up", 1)
    records = json.loads(out)
    assert status == 0
    assert [record["label"] for record in records] == [*NAMES, None, "[red]"]
    assert records[0]["path"] == str(probes / "0.png")
    (match,) = Recognizer.load(model).identify(probes / "0.png", 1)
    assert records[0]["score"] == pytest.approx(match.score, abs=1e-5)
    assert records[0]["runners_up"][0]["name"] == match.runners_up[0][0]

    lines = cli("identify", model, probes)[1].splitlines()
    assert lines[1].startswith(f"{probes / '1.png'}: [red], score 0.")
    assert "unknown (nearest" in lines[3]
    assert "unknown" not in cli("identify", model, probes, "--false-accept-rate", 0.999)[1]


def test_unreadable_files_are_reported_and_the_rest_answered(cli, model, tmp_path):
    probes = write(tmp_path / "probes", FACES[:3, 3])
    (probes / "1.png").write_bytes((probes / "1.png").read_bytes()[:200])
    (tmp_path / "empty").mkdir()
    status, out, err = cli("identify", model, "missing.png", probes, tmp_path / "empty", "--json")
    assert status == 1
    assert [record["label"] for record in json.loads(out)] == ["ana", "李"]
    for line, cause in zip(err.splitlines(), ["missing.png", "1.png", "no images"], strict=True):
        assert line.startswith("error:")
        assert cause in line


def test_enroll_and_forget(cli, model, tmp_path):
    images = write(tmp_path / "new", FACES[3])
    assert cli("enroll", model, "Zoë", images / "0.png", images / "1.png")[0] == 0
    assert cli("enroll", model, "Zoe\u0308", images / "2.png")[0] == 0
    assert "Zoë (3)" in cli("info", model)[1]
    assert ": Zoë, score" in cli("identify", model, images / "3.png")[1]
    assert "looks like 'Zoë'" in cli("enroll", model, "twin", images / "3.png")[2]
    assert cli("forget", model, "twin")[0] == cli("forget", model, "Zoë")[0] == 0
    assert Recognizer.load(model).classes_.tolist() == sorted(NAMES)


def test_mistakes_leave_files_as_they_were(cli, model, tmp_path):
    images = write(tmp_path / "new", FACES[3])
    before = model.read_bytes(), (images / "0.png").read_bytes()
    for arguments, cause in [
        (("enroll", model, "bo", images, "missing.png"), "missing.png"),
        (("enroll", model, " ", images), "name is empty"),
        (("forget", model, "bo"), "'bo' is not enrolled"),
        (("train", tmp_path / "people", "-o", images / "0.png"), "not a model file"),
        (("identify", images / "0.png", images), "not a kronspace model"),
    ]:
        status, out, err = cli(*arguments)
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert cause in err
    assert (model.read_bytes(), (images / "0.png").read_bytes()) == before


def test_typed_names_find_numeric_labels(cli, tmp_path):
    X, y = labelled(FACES[:3])
    np.savez(tmp_path / "set.npz", X=X, y=y)
    model = tmp_path / "model"
    cli("train", tmp_path / "set.npz", "-o", model)
    for name, faces in zip(["1", "12", "ana"], FACES[[1, 3, 4]], strict=True):
        assert cli("enroll", model, name, write(tmp_path / name, faces))[0] == 0
    assert cli("forget", model, "0")[0] == 0
    loaded = Recognizer.load(model)
    assert (loaded.classes_.tolist(), loaded.counts_.tolist()) == ([1, 2, 12, "ana"], [8, 4, 4, 4])


def test_enroll_commands_at_once_lose_no_one(model, tmp_path):
    commands = [
        [sys.executable, "-m", "kronspace", "enroll", model, name, write(tmp_path / name, faces)]
        for name, faces in zip("xyz", FACES[3:], strict=False)
    ]
    assert [process.wait() for process in list(map(subprocess.Popen, commands))] == [0, 0, 0]
    assert set(Recognizer.load(model).classes_) == {*NAMES, *"xyz"}
