import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import homolog
from dinov2_support import write_tiny_dinov2
from homolog.errors import ImageError, InputError, ModelError, TrainingError
from homolog.images.cache import clear_memory_caches
from homolog.images.loading import load_image
from homolog.model.file import from_bytes, to_bytes
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.project.pairing import automatic_pairs
from homolog.settings import Settings
from homolog.structured import DistanceLoss
from homolog.tasks.matching.cloud import flip
from homolog.training import labels_digest, make_run, train_steps
from homolog.training.evaluation import evaluate_steps, f1


def few(leaves, count):
    """The first labelled leaves, with every pair of them."""
    instances = dict([(key, each) for key, each in leaves.instances.items() if each.labels][:count])
    return Project(instances, tuple(Pair(a, b) for a, b in combinations(instances, 2)), leaves.names)


def relabelled(project, change):
    instances = {key: replace(each, labels=change(each)) for key, each in project.instances.items()}
    return replace(project, instances=instances)


def run(project, **settings):
    return list(train_steps(project, Settings(place=False, **settings), learning_curve=False))


def accuracy(model, leaves, count=10):
    pairs = [pair for pair in leaves.pairs if pair.split == "test" and leaves.is_labelled(pair)]
    return f1([result.counts for result in evaluate_steps(model, leaves, pairs[:count])])


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_training_beats_the_baseline_and_reports_what_the_model_does(leaves, method):
    records = list(train_steps(leaves, Settings(method, place=False)))
    last = records[-1]
    assert [record.done for record in records].count(True) == 1 and last.done
    assert np.all(np.diff([record.fraction for record in records]) >= 0)
    assert last.report.matching.better and last.report.matching.test > last.report.matching.baseline + 10
    assert last.report.matching.test == pytest.approx(accuracy(last.model, leaves, None))
    assert (
        last.curves["test"][0][1] == last.report.matching.baseline
        and last.curves["test"][-1][1] == last.report.matching.test
    )
    objective = [value for _, value in last.curves["objective"]]
    assert objective[-1] < objective[0]
    if method == "ssvm":
        assert "vacuous" in last.report.matching.bound
    else:
        assert len(last.curves["lambda_path"]) > 5
        (fewest, worst), *_, (most, best) = last.curves["learning"]
        assert fewest < most and worst < best


def test_a_run_is_measured_on_every_test_pair_and_its_curve_grows_during_the_second_look(leaves):
    project, cut = few(leaves, 4), {}
    others = [each for each in leaves.instances.values() if each.labels][4:16]
    for each in others[:1]:
        left = sorted(each.labels, key=lambda name: each.labels[name].x)[: len(each.labels) // 2]
        cut[each.key] = replace(each, labels={name: each.labels[name] for name in left})
    tests = [Pair(a.key, b.key, "test") for a, b in combinations(others, 2)][5:]
    instances = {**project.instances, **{each.key: each for each in others}, **cut}
    project = replace(project, instances=instances, pairs=(*project.pairs, *tests))
    *records, last = run(project)
    report = last.report.matching
    assert report.source == "61 test pairs"
    assert report.test == last.curves["test"][-1][1] == accuracy(last.model, project, None)
    ends = {each.curves["test"][-1][0] for each in records if each.stage.startswith("Looking again")}
    assert len(ends) > 2 and last.curves["test"][-1][0] == len(last.matching_steps) - 1


def test_the_paper_preset_trains_and_reloads(leaves):
    *records, last = run(few(leaves, 3), preset="paper")
    halfway = next(each for each in records if len(each.matching_steps) == 16)
    assert 0.5 < halfway.fraction < 0.7 and "holds no pair back" in last.report.matching.verdict
    assert last.curves["objective"][-1][0] == 30 and last.report.matching.test is None
    assert np.array_equal(from_bytes(to_bytes(last.model)).matcher.weights, last.model.matcher.weights)


def test_a_run_repeats_exactly_whatever_the_order_of_the_labels(leaves):
    project = few(leaves, 5)
    backwards = relabelled(project, lambda each: dict(reversed(each.labels.items())))
    first, second = (run(each, objective="sampled", seed=3)[-1] for each in (project, backwards))
    assert first.curves == second.curves and to_bytes(first.model) == to_bytes(second.model)


def test_test_labels_do_not_reach_the_model(leaves):
    tested = {key for pair in leaves.pairs if pair.split == "test" for key in (pair.a, pair.b)}

    def spoil(each):
        values = list(each.labels.values())
        return dict(zip(each.labels, values[::-1] if each.key in tested else values, strict=True))

    models = [replace(run(project)[-1].model, report={}) for project in (leaves, relabelled(leaves, spoil))]
    assert to_bytes(models[0]) == to_bytes(models[1])


def test_every_model_on_the_way_can_be_kept(leaves):
    project = few(leaves, 5)
    stops = {record.model: record for record in run(project) if record.model}
    assert len(stops) >= 3
    for record in stops.values():
        kept = from_bytes(make_run(project, record, "Stopped").model)
        assert accuracy(kept, leaves, 1) == accuracy(record.model, leaves, 1)


def test_shuffled_labels_are_called_no_better_than_the_baseline(leaves):
    rng = np.random.default_rng(0)
    shuffled = relabelled(
        few(leaves, 10),
        lambda each: dict(zip(rng.permutation(list(each.labels)), each.labels.values(), strict=True)),
    )
    report = run(shuffled)[-1].report.matching
    assert not report.better and "no better than the untrained baseline" in report.verdict


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_one_labelled_pair_is_enough(leaves, method):
    last = run(few(leaves, 2), method=method)[-1]
    assert last.report.matching.test is None and "no pair was spare" in last.report.matching.verdict
    assert accuracy(last.model, leaves) > 40


def test_a_loss_of_the_user_trains_and_is_not_needed_to_load(leaves):
    loss = DistanceLoss(lambda distance: np.minimum(distance, 0.2), title="Capped")
    model = from_bytes(to_bytes(homolog.train(few(leaves, 6), "krr", loss, place=False)))
    assert model.settings.chosen_loss().title == "Capped" and accuracy(model, leaves) > 85


def test_the_loss_changes_what_is_learned(leaves):
    weights = [
        run(few(leaves, 4), loss=loss)[-1].model.matcher.scorer.weights for loss in ("hamming", "squared")
    ]
    assert not np.allclose(*(each / np.linalg.norm(each) for each in weights), atol=0.01)


def test_pretrained_features_from_a_folder_train_and_reload(leaves, tmp_path):
    write_tiny_dinov2(tmp_path)
    model = homolog.train(few(leaves, 4), features="dinov2", features_folder=tmp_path, place=False)
    assert model.matcher.describer.views == 8
    assert accuracy(from_bytes(to_bytes(model)), leaves, 2) == accuracy(model, leaves, 2) > 50


@pytest.mark.parametrize("count", [1, 3])
def test_a_pretrained_placer_opens_again_without_a_trained_matcher(leaves, tmp_path, count):
    """Such a model comes from one image, from a quick run, and from a Stop while placing is learned."""
    write_tiny_dinov2(tmp_path)
    project = few(leaves, count)
    settings = Settings(features="dinov2", features_folder=str(tmp_path), mirror=True)
    *_, last = train_steps(project, settings, learning_curve=False, match=count == 1)
    a, b = few(leaves, 2).instances.values()
    kept, read = last.model, from_bytes(to_bytes(last.model))
    assert read.place(b.image).points == pytest.approx(kept.place(b.image).points, abs=0.5, nan_ok=True)
    flipped, points = flip(load_image(a.image), a.points())
    assert all(model.match(a.image, a.points(), flipped, points).mirrored for model in (kept, read))


def test_tie_points_train_a_matcher_that_says_why_it_cannot_place(leaves):
    project = few(leaves, 6)
    keys = list(project.instances)
    project = relabelled(
        project, lambda each: {f"{keys.index(each.key) // 2}{name}": xy for name, xy in each.labels.items()}
    )
    model = homolog.train(replace(project, pairs=automatic_pairs(project), names=()))
    assert model.matcher.atlas is None and accuracy(model, leaves) > 50
    with pytest.raises(ModelError, match=r"cannot place keypoints\. \w+"):
        model.place(keys[0].image)


@pytest.mark.parametrize("method", ["ssvm", "krr"])
@pytest.mark.parametrize(
    "points", [[(9, 9)], [(9, 9), (90, 40)], [(30, 30)] * 3, [(20, 20), (40, 40), (80, 80)]]
)
def test_degenerate_pairs_alone_still_train(leaves, method, points):
    project = relabelled(few(leaves, 4), lambda each: {str(n): Keypoint(*xy) for n, xy in enumerate(points)})
    image = next(iter(project.instances)).image
    assert len(
        homolog.train(project, method, place=method == "ssvm").match(image, points, image, points).partner
    ) == len(points)


def test_learning_the_placer_first_gives_it_early_and_changes_nothing(leaves):
    project = few(leaves, 2)
    usual, early = (
        list(train_steps(project, Settings(), learning_curve=False, placer_first=first))
        for first in (False, True)
    )
    placer = [record.placer for record in early if record.report.matching is None][-1]
    assert placer and all(record.placer is placer for record in early if record.report.matching)
    assert to_bytes(early[-1].model) == to_bytes(usual[-1].model)
    assert np.all(np.diff([record.fraction for record in early]) >= 0)


def test_the_baseline_follows_a_correction(leaves):
    project = few(leaves, 3)
    before, victim = run(project)[-1].report.matching.baseline, next(iter(project.instances.values()))
    shifted = dict(zip(victim.labels, [*victim.labels.values()][::-1], strict=True))
    spoiled = relabelled(project, lambda each: shifted if each is victim else each.labels)
    remembered = run(spoiled)[-1].report.matching.baseline
    clear_memory_caches()
    assert remembered == run(spoiled)[-1].report.matching.baseline != before


def test_placing_learns_past_a_swap_and_says_so(leaves):
    project = few(leaves, 8)
    victim, (first, second) = next(iter(project.instances.values())), ("apex", "base")
    swapped = {**victim.labels, first: victim.labels[second], second: victim.labels[first]}
    spoiled = relabelled(project, lambda each: swapped if each is victim else each.labels)
    clean, model = (
        list(train_steps(each, Settings(), learning_curve=False, match=False))[-1].model
        for each in (project, spoiled)
    )
    (note,) = set(model.report["notes"]) - set(clean.report["notes"])
    assert victim.key.title in note and "“apex”" in note
    assert np.array_equal(model.place(victim.image).points, clean.place(victim.image).points, equal_nan=True)


def test_a_pair_with_one_link_is_named_and_skipped(leaves):
    project = few(leaves, 4)
    last = list(project.instances)[-1]
    project = relabelled(
        project, lambda each: dict(list(each.labels.items())[: 1 if each.key == last else None])
    )
    skipped = run(project)[-1].report.skipped
    assert len(skipped) == 3 and all(last.image[-11:] in line and "only one link" in line for line in skipped)


@pytest.mark.parametrize("kept_bytes", [0, 2000])
def test_an_unreadable_image_is_named_and_the_rest_train(leaves, tmp_path, caplog, kept_bytes):
    project = few(leaves, 4)
    good = next(iter(project.instances.values()))
    bad = Instance(InstanceKey(shutil.copy(good.image, tmp_path / "torn.jpg").as_posix()), good.labels)
    with open(bad.image, "r+b") as file:
        file.truncate(kept_bytes)
    instances, pair = {**project.instances, bad.key: bad}, Pair(good.key, bad.key)
    model = homolog.train(Project(instances, (*project.pairs, pair)), place=False)
    assert "torn.jpg" in caplog.text
    assert accuracy(model, leaves) > 60
    with pytest.raises(ImageError, match=r"torn\.jpg"):
        homolog.train(Project(instances, (pair,)))


def test_labelled_images_are_paired_by_name_when_no_pair_is_labelled(leaves, caplog):
    project, bare = few(leaves, 3), Instance(InstanceKey("bare.png"))
    to_do = Pair(next(iter(project.instances)), bare.key)
    model = homolog.train(Project({**project.instances, bare.key: bare}, (to_do,)), place=False)
    assert "images that share keypoint names were paired" in caplog.text and accuracy(model, leaves) > 60


def test_no_labelled_pair_says_what_to_do(leaves):
    for project in (Project(), relabelled(few(leaves, 3), lambda each: {})):
        with pytest.raises(TrainingError, match="Link keypoints between two images"):
            homolog.train(project)
    project = few(leaves, 2)
    with pytest.raises(TrainingError, match="Mark at least one as a training pair"):
        homolog.train(replace(project, pairs=(replace(project.pairs[0], split="test"),)))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "svm"},
        {"loss": "l7"},
        {"features": "orb"},
        {"seed": -1},
        {"colour": 1},
        {"preset": "paper", "method": "krr"},
    ],
)
def test_unknown_settings_are_refused(leaves, options):
    with pytest.raises(InputError):
        homolog.train(leaves, **options)


def test_the_digest_follows_labels_and_not_suggestions(leaves):
    first = next(iter(leaves.instances.values()))
    extra = {"extra": Keypoint(1, 2)}

    def digest(instance):
        return labels_digest(replace(leaves, instances={**leaves.instances, first.key: instance}))

    assert digest(replace(first, suggestions=extra)) == labels_digest(leaves)
    assert digest(replace(first, labels={**first.labels, **extra})) != labels_digest(leaves)


def test_automatic_pairs_join_those_that_share_a_name_up_to_the_cap():
    def project(names):
        keys = [InstanceKey(f"{index}.png") for index in range(len(names))]
        return Project(
            {k: Instance(k, dict.fromkeys(n, Keypoint(0, 0))) for k, n in zip(keys, names, strict=True)}
        )

    pairs = automatic_pairs(project(["ab", "c", "b", "", "ac"]))
    assert [(pair.a.image[0], pair.b.image[0]) for pair in pairs] == [("0", "2"), ("0", "4"), ("1", "4")]
    capped = automatic_pairs(project(["ab"] * 1000), cap=50)
    assert len(set(capped)) == 50 and int(capped[-1].a.image[:-4]) > 900
