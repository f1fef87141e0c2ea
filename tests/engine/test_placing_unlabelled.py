"""Unlabelled images teach the detectors, and never the figures or the project."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import homolog
from homolog.cli import main
from homolog.errors import InputError, TrainingError
from homolog.features import BUILT_IN
from homolog.images.loading import write_image
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.model.file import from_bytes
from homolog.project import Instance, InstanceKey, Keypoint, Project, frame_key
from homolog.project.facts import SpecimenFacts
from homolog.settings import Settings
from homolog.tasks.placing import Placer, images_wanted, learn_from_unlabelled, learn_placing, update_placer
from homolog.tasks.placing.comparing import is_worse
from homolog.tasks.placing.detector import Samples, fit_detector
from homolog.tasks.placing.fitting import fit_evidence
from homolog.tasks.placing.guesses import guess_steps, surest
from homolog.tasks.placing.training_recipe import DetectorRecipe, GuessingRecipe
from homolog.training import make_run, train_steps
from homolog.training.stored_guesses import with_guesses
from homolog.training.unlabelled import unlabelled_steps
from placing_support import NAMES, draw_kite, errors, labelled

pytestmark = pytest.mark.guessing


def drifted(seed, amount):
    """A kite that is ever smaller, further turned and of other hues: the last is nothing like the first."""
    pixels, points = draw_kite(seed)
    hue, *rest = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL))
    pixels = cv2.cvtColor(cv2.merge([hue + np.uint8(110 * amount), *rest]), cv2.COLOR_HSV2RGB_FULL)
    matrix = cv2.getRotationMatrix2D((170, 160), 30 * amount, 0.36**amount)
    moved = cv2.warpAffine(pixels, matrix, (340, 320), flags=cv2.INTER_AREA, borderValue=(225,) * 3)
    return moved, points @ matrix[:, :2].T + matrix[:, 2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drifting")
    for index, amount in enumerate(np.linspace(0.1, 1, 10)):
        write_image(folder / f"{index}.png", drifted(index + 10, amount)[0])
    return folder


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    return [labelled(tmp_path_factory.mktemp("kite") / "a.png", *draw_kite(seed)) for seed in range(2)]


@pytest.fixture(scope="module")
def run(kites, folder):
    waiting = [Instance(InstanceKey(str(each))) for each in sorted(folder.iterdir())]
    project = Project({each.key: each for each in (kites[0], *waiting)}, names=NAMES)
    return list(train_steps(project, Settings(), learning_curve=False, match=False))


@pytest.fixture(scope="module")
def two(kites):
    return finish(learn_placing(kites, NAMES, Settings()))


def test_images_between_lead_to_an_object_that_the_label_alone_misses(run):
    first, (pixels, points) = next(each for each in run if each.placer_is_final), drifted(99, 1)
    assert not (errors(first.placer.place(pixels), points) < 4).all()
    assert (errors(run[-1].placer.place(pixels), points) < 4).all()
    assert "guesses on 7 unlabelled images" in run[-1].report.placing.judged_on
    assert "guesses" not in first.report.placing.judged_on
    assert [images for images, _ in run[-1].curves["placing_unlabelled"]] == [0, 2, 4, 7]
    assert np.diff([each.fraction for each in run]).min() >= 0


def test_a_stored_placer_answers_alike_names_no_image_and_refuses_an_update(run, kites, folder):
    placer, pixels = run[-1].placer, drifted(98, 0.8)[0]
    stored = Placer.from_state(placer.state(), features="sift", features_folder=None)
    np.testing.assert_allclose(stored.place(pixels).points, placer.place(pixels).points, atol=1e-3)
    assert not any(folder.name in str(each) for each in placer.state().values())
    with pytest.raises(TrainingError):
        finish(update_placer(stored, kites))


def test_a_stored_run_finds_its_guesses_again_after_the_images_have_moved(run, kites, folder, tmp_path):
    moved = [InstanceKey(str(each)) for each in shutil.copytree(folder, tmp_path / "moved").iterdir()]
    project = Project({key: Instance(key) for key in moved}, names=NAMES)
    stored = make_run(project, run[-1], "1. Run")
    bare = from_bytes(stored.model, None)
    placer = with_guesses(bare, json.loads(json.dumps(stored.report))["guesses"], project).placer
    assert placer.can_update and not bare.placer.can_update and "guesses" not in bare.report
    for old, new in zip(run[-1].placer.guesses, placer.guesses, strict=True):
        assert (old.key.title, old.size, old.pose, old.part) == (new.key.title, new.size, new.pose, new.part)
        assert new.key in moved and np.array_equal(old.targets, new.targets, equal_nan=True)
    assert len(finish(update_placer(placer, kites[:1])).guesses) == len(placer.guesses)


def test_an_update_keeps_the_guesses_but_for_an_image_that_is_labelled_now(run, kites):
    placer = run[-1].placer
    now, *others = placer.guesses
    labels = {name: Keypoint(at.real, at.imag) for name, at in zip(NAMES, now.targets, strict=True)}
    updated = finish(update_placer(placer, [kites[0], Instance(now.key, labels)]))
    assert [each.key for each in updated.guesses] == [each.key for each in others]
    assert (errors(updated.place(drifted(99, 1)[0]), drifted(99, 1)[1]) < 4).all()


def test_only_labels_are_held_out_and_a_guess_leaves_with_the_label_that_it_resembles(two, kites, tmp_path):
    copies = [str(tmp_path / f"{seed}.png") for seed in range(2)]
    for seed, copy in enumerate(copies):
        write_image(copy, draw_kite(seed)[0])
    guesses = surest(finish(guess_steps(two.placer, two.training, copies, {})), 2, 0, two.training)
    placers = finish(fit_evidence(replace(two.training, guesses=guesses), BUILT_IN, False, 2))
    for example, other in zip(two.training.examples, copies[::-1], strict=True):
        assert [each.key.image for each in placers[1 + example.fold].guesses] == [other]
    learned = finish(learn_from_unlabelled(two, copies, Settings()))
    assert learned.placer.guesses and learned.held_out.keys == tuple(each.key for each in kites)
    assert len(learned.placer.localiser.shape.residuals) == 2


def test_images_without_the_object_and_unreadable_ones_teach_nothing(two, tmp_path):
    write_image(tmp_path / "blank.png", np.full((320, 340, 3), 225, np.uint8))
    (tmp_path / "broken.png").write_bytes(b"no image")
    learned = finish(learn_from_unlabelled(two, sorted(map(str, tmp_path.iterdir())), Settings()))
    assert learned.placer is two.placer and "broken.png" in learned.skipped[0]


def test_guesses_are_dropped_if_held_out_labels_are_then_missed_by_more(two):
    three = replace(two.training.examples[0], key=InstanceKey("third"))
    training = replace(two.training, examples=[*two.training.examples, three])
    exact = np.array([np.c_[each.targets.real, each.targets.imag] for each in training.examples])

    def off_by(*pixels):
        keys, points = tuple(each.key for each in training.examples), exact + np.reshape(pixels, (3, 1, 1))
        return replace(two, training=training, held_out=two.held_out._replace(keys=keys, points=points))

    assert is_worse(off_by(5, 6, 5), off_by(1, 1, 2))
    assert not is_worse(off_by(9, 0, 1), off_by(1, 1, 2))


def test_labels_that_leave_nothing_to_gain_need_no_unlabelled_images(two):
    examples = [replace(two.training.examples[0], key=InstanceKey(str(n)), fold=n) for n in range(4)]
    training = replace(two.training, examples=examples)
    points = np.array([np.c_[each.targets.real, each.targets.imag] for each in examples])
    held_out = two.held_out._replace(keys=tuple(each.key for each in examples), points=points)
    assert images_wanted(two) and not images_wanted(replace(two, training=training, held_out=held_out))
    points[0, 0] = np.nan
    assert images_wanted(replace(two, training=training, held_out=held_out))


def test_a_guess_does_not_confirm_itself():
    rng, recipe = np.random.default_rng(0), DetectorRecipe("parts", 1.0, 300, 0.01, 12)
    rows = rng.normal(size=(3, 100, 12)).astype(np.float32)
    closeness = (np.arange(100) < 5).astype(np.float32)[:, None]

    def responses(*parts):
        views = [Samples(own, closeness, None, (), part) for own, part in zip(rows, parts, strict=True)]
        detector = finish(fit_detector(views, recipe, np.eye(12, dtype=np.float32), rng))
        return [detector._predict(own[:5]).mean() for own in rows]

    label, *guessed = responses(None, 0, 1)
    assert label > 0.5 and max(guessed) < 0.25 and min(responses(None, None, None)) > 0.5


def test_guesses_grow_fewer_with_the_labels():
    rooms = [GuessingRecipe().room(count) for count in range(1, 30)]
    assert rooms[0] == 48 and rooms == sorted(rooms, reverse=True) and rooms[19:] == [0] * 10


def test_a_bounded_even_part_of_many_images_and_frames_is_used(kites, tmp_path):
    video = str(tmp_path / "clip.mp4")
    finish(write_video(video, [(n / 10, draw_kite(0)[0]) for n in range(12)], 10))
    many = [Instance(InstanceKey(f"/photos/{index}.png")) for index in range(5_000)]
    many[0] = replace(many[0], specimen=SpecimenFacts(excluded=""))
    frame = replace(kites[0], key=InstanceKey(frame_key(video, 0)))
    project = Project({each.key: each for each in (kites[0], *many)})
    chosen = finish(unlabelled_steps(project, [], 10))
    assert [int(each[8:-4]) for each in chosen] == [1, *range(500, 5_000, 500)]
    frames = finish(unlabelled_steps(Project({frame.key: frame}), [], 4))
    assert frames == [frame_key(video, each) for each in (3, 6, 9)]


def test_the_command_and_python_take_further_images_and_name_a_wrong_path(kites, folder, tmp_path, capsys):
    project = Project({kites[0].key: kites[0]}, names=NAMES)
    homolog.write_labels(project, table := tmp_path / "labels.csv")
    more = [str(folder / f"{index}.png") for index in range(2)]
    assert main(["train", str(table), "-o", str(tmp_path / "model.npz"), "--unlabelled", *more]) == 0
    assert "guesses on 2 unlabelled images." in capsys.readouterr().out
    (tmp_path / "empty").mkdir()
    for wrong, why in (("gone.png", "gone.png .* does not exist"), ("empty", "empty .* holds no images")):
        with pytest.raises(InputError, match=why):
            homolog.train(project, unlabelled=tmp_path / wrong)
