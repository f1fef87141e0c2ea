import base64
import csv
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest

from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.model import Matches, untrained_model
from homolog.project import Instance, InstanceKey, Keypoint, Run
from homolog.reports.axes import round_ticks
from homolog.reports.links import labelled_links, pose_sentence, predicted_links, write_links
from homolog.reports.page import report_steps
from homolog.reports.pictures import draw_links
from homolog.reports.scores import Tally, pairs_to_judge, score_steps
from homolog.training import labels_digest

TURN = np.array([[1.2, -0.5, 160.0], [0.5, 1.2, 20.0]])


def instance(image, points):
    return Instance(InstanceKey(str(image)), {name: Keypoint(*xy) for name, xy in points.items()})


def answer(partner, count_b):
    sure = np.linspace(0.9, 0.5, len(partner))
    return replace(Matches.empty(len(partner), count_b), partner=np.array(partner), confidence=sure)


def moved_pair(points, move):
    names = [str(index) for index in range(len(points))]
    return labelled_links(
        instance("a.png", dict(zip(names, points, strict=True))),
        instance("b.png", dict(zip(names, move(points), strict=True))),
    )


def turned(points):
    return points @ TURN[:, :2].T + TURN[:, 2]


@pytest.fixture
def mixed(tmp_path):
    """One link of each verdict."""
    a = instance(tmp_path / "a.png", {"=A1": (10, 10), "eye": (50, 10), "tail": (10, 30), "speck": (50, 30)})
    b = instance(tmp_path / "b.png", {"tail": (13, 24), "eye": (10, 20), "=A1": (20, 60)})
    return predicted_links(a, b, answer([2, 0, -1, -1], 3))


def test_links_are_judged_by_their_names(mixed):
    assert [(link.name_b, link.verdict, link.error) for link in mixed.links] == [
        ("=A1", "right", 0),
        ("tail", "wrong", 5),
        (None, "missed", None),
        (None, "unmatched", None),
    ]


def test_a_pair_without_shared_names_is_not_judged():
    found = predicted_links(instance("a", {"p1": (0, 0)}), instance("b", {"p2": (1, 1)}), answer([0], 1))
    assert (found.links[0].verdict, found.links[0].error) == ("predicted", None)


def test_the_residual_singles_out_a_stray_link():
    points = np.random.default_rng(0).uniform(0, 300, (12, 2))
    assert max(link.error for link in moved_pair(points, turned).links) < 1e-9
    stray = moved_pair(points, lambda rows: turned(rows) + 30 * (np.arange(12) == 7)[:, None])
    assert max(stray.links, key=lambda link: link.error).name_a == "7"


def test_the_links_file_has_relative_paths_and_no_formula(mixed, tmp_path):
    write_links(tmp_path / "links.csv", [mixed])
    right, wrong, missed, _ = csv.DictReader((tmp_path / "links.csv").read_text().splitlines())
    assert (right["image_a"], right["keypoint_a"], right["confidence"]) == ("a.png", "'=A1", "0.9")
    assert [wrong[name] for name in ("x_a", "y_a", "x_b", "y_b", "error_px")] == ["50", "10", "13", "24", "5"]
    assert missed["x_b"] == missed["keypoint_b"] == ""


def test_the_pose_is_told_in_words():
    pose = replace(Matches.empty(0, 0), rotation=-30.2, scale=2, mirrored=True)
    assert pose_sentence(pose) == "A is mirrored, turned 30° anticlockwise and scaled by 2.00."
    assert "Do not trust" in pose_sentence(replace(pose, lost=True))


def test_the_picture_puts_each_point_in_its_own_image(mixed):
    write_image(mixed.a.image, np.full((40, 80, 3), 128, np.uint8))
    write_image(mixed.b.image, np.full((80, 40, 3), 128, np.uint8))
    picture = draw_links(mixed, 400)
    # Both are enlarged five times; A is centred in the height, and B begins after A and a gap of 8.
    for x, y in ((52, 152), (408 + 102, 302)):
        assert tuple(picture[y, x]) == (47, 184, 255)
    assert tuple(picture[152, 252]) == (255, 122, 26)
    assert tuple(picture[252, 252]) == (128, 128, 128)  # an unmatched point is a hollow ring


def test_the_tally_agrees_with_a_count_of_the_links(leaves):
    scores = list(score_steps(untrained_model(), leaves, pairs_to_judge(leaves)[:6]))
    tally, links = Tally(scores), [link for score in scores for link in score.found.links]
    right, made = (sum(link.verdict in kinds for link in links) for kinds in (["right"], ["right", "wrong"]))
    assert tally.accuracy == pytest.approx(
        200 * right / (made + sum(len(leaves.links(s.pair)) for s in scores))
    )
    apex = [link.name_b == "apex" for link in links if link.name_a == "apex"]
    assert tally.keypoint_accuracy("apex") == pytest.approx(100 * np.mean(apex))
    accuracies = [score.accuracy for score in tally.worst_first()]
    assert accuracies == sorted(accuracies) and accuracies[0] < accuracies[-1]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_file_in_which_names_stay_text(leaves, leaf_model, tmp_path):
    name = "<script>左眼</script>"
    instances = {
        key: replace(
            leaf, labels={name if old == "base" else old: point for old, point in leaf.labels.items()}
        )
        for key, leaf in leaves.instances.items()
    }
    project = replace(leaves, instances=instances, pairs=leaves.pairs[:2])
    curves = {"test": [(0, 70), (1, 99)], "objective": [(1, 0.0)]}
    run = Run(
        "1", "<i>first</i>", "2026-01-02T03:04", {}, curves, leaf_model.report, labels_digest(leaves), b""
    )
    finish(report_steps(tmp_path / "report.html", project, run, leaf_model))
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "i", "link"} & set(page.tags) and page.tags.count("svg") == 3
    for text in (name, "<i>first</i>", leaf_model.report["verdict"], "labels have changed", "PAC-Bayes"):
        assert text in page.text
    pictures = [base64.b64decode(source.removeprefix("data:image/jpeg;base64,")) for source in page.sources]
    assert [cv2.imdecode(np.frombuffer(data, np.uint8), 1).ndim for data in pictures] == [
        3
    ] * 5  # three leaves and two pairs


def test_ticks_are_round_and_steps_stay_whole():
    assert [text for _, text in round_ticks(71.3, 102)] == ["80", "90", "100"]
    assert [text for _, text in round_ticks(0, 2, least_step=1)] == ["0", "1", "2"]
