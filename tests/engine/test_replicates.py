"""The blind check's sample and comparisons, observers, and what the files and the methods paragraph say."""

import csv
import html
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import homolog
from agreement_support import (
    NAMES,
    points_of,
    project_of,
    sequential_squares,
    specimens,
    textbook_superimposition,
)
from homolog.cli import main
from homolog.errors import InputError
from homolog.learning.progress import finish
from homolog.project import Keypoint, Replicate, Run, SpecimenFacts, edits, suggestions
from homolog.project.blind import decide_blind, with_replicate
from homolog.project.blind_check import BY_HAND, add_to_check, draw_check, end_check, with_model_points
from homolog.project.merging import Rules, merge_steps
from homolog.project.rewriting import with_instances, without
from homolog.project.sampling import is_by_hand
from homolog.project.study import set_specimens
from homolog.project.teaching import teaching_part
from homolog.reports.methods import methods_steps
from homolog.reports.page import report_steps
from homolog.settings import Settings
from homolog.tasks.agreement.study import study_steps
from homolog.training import Report
from homolog.training.blind_check import model_alone_steps

TRUTH = specimens(np.random.default_rng(1), 40)
NOISE = np.random.default_rng(2).normal(0, 1, (3, *TRUTH.shape))


def study(folder="/study"):
    """Four specimens by hand. The rest have suggestions, 3 px to the right of the truth."""
    project = project_of(TRUTH, folder, observer="A")
    guessed = (
        replace(each, labels={}, suggestions=points_of(shape + np.array([3, 0]), confidence=0.9, run="r"))
        for each, shape in list(zip(project.instances.values(), TRUTH, strict=True))[4:]
    )
    run = Run("r", "", "", Settings(method="krr", loss="huber").to_json(), {}, Report().to_json(), "", b"")
    return replace(with_instances(project, guessed), runs=(run,), observer="A")


def checked(project, rows):
    keys = list(project.instances)
    project = add_to_check(project, [keys[row] for row in rows])
    for row in rows:
        project = with_replicate(project, keys[row], BY_HAND, Replicate(points_of(TRUTH[row], observer="A")))
    return project


def test_the_sample_is_random_and_reaches_every_group():
    project = study()
    groups = dict(zip(project.instances, ["a"] * 28 + ["b"] * 10 + ["c"] * 2, strict=True))
    rows = {key: SpecimenFacts(columns={"group": group}) for key, group in groups.items()}
    excluded = list(groups)[5]
    project = set_specimens(project, rows | {excluded: replace(rows[excluded], excluded="torn")})
    draws = [draw_check(project, 10, Random(seed)) for seed in range(60)]
    assert all(Counter(map(groups.get, keys)) == {"a": 6, "b": 3, "c": 1} for keys in draws)
    assert set().union(*draws) == set(list(groups)[4:]) - {excluded}
    more = draw_check(add_to_check(project, draws[0]), 99, Random(0))
    assert set(more).isdisjoint(draws[0])
    assert sum(is_by_hand(project.instances[key]) for key in more) == 2


def test_the_check_judges_the_landmarks_in_use_and_the_model_alone_beside_them():
    project = checked(study(), range(10, 16))
    keys = list(project.instances)
    project = with_model_points(project, {key: project.instances[key].suggestions for key in keys})
    assert [each.kind for each in finish(study_steps(project)).comparisons] == ["check"]
    project = edits.set_label(project, keys[10], "tip", Keypoint(*TRUTH[10, 0]))
    project = decide_blind(add_to_check(project, keys[20:21]), keys[20], BY_HAND, "tip", Keypoint(0, 0))
    check, alone = finish(study_steps(project)).comparisons
    assert (check.agreement.mean_px.value, alone.agreement.mean_px.value) == pytest.approx((3 * 29 / 30, 3))
    assert "1 of Homolog's 30" in check.notes[0]
    assert keys[10] not in teaching_part(project).instances

    ended = end_check(project)
    assert teaching_part(ended) is ended
    assert all(is_by_hand(ended.instances[key]) for key in keys[10:16])
    assert ended.instances[keys[20]].suggestions == project.instances[keys[20]].suggestions


def test_a_specimen_that_the_model_lost_is_not_passed_over_in_silence():
    project = checked(study(), range(10, 16))
    lost = list(project.instances)[10]
    project = with_model_points(suggestions.discard(project, [lost]), {lost: {}})
    methods = finish(methods_steps(project))
    assert "on 5 specimens" in methods.paragraph
    assert "lacked a further 5 points" in methods.paragraph
    assert "missed 5 of your points" in methods.study.verdict(methods.study.of_kind("check")).meaning


def test_a_model_is_not_asked_about_a_specimen_that_taught_it(leaves, leaf_model):
    taught = next(pair.a for pair in leaves.pairs if pair.split == "train")
    unseen = next(pair.a for pair in leaves.pairs if pair.split == "test")
    assert list(finish(model_alone_steps(leaf_model, add_to_check(leaves, [taught, unseen])))) == [unseen]


def with_colleague(project):
    theirs = project_of((TRUTH + NOISE[0])[:5], next(iter(project.files())).rpartition("/")[0])
    return finish(merge_steps(project, theirs, Rules(keep_both_as="B", observer="B")))


def test_a_colleagues_labelling_is_kept_whole_beside_ours():
    project = study()
    first, *others = project.instances.values()
    project = with_instances(project, [replace(first, labels=without(first.labels, "tip"))])
    merge = with_colleague(project)
    assert (merge.new_replicates, len(merge.conflicts), merge.new_labels) == (4, 19, 5)
    after = merge.project.instances
    assert "tip" not in after[first.key].labels
    assert after[first.key].replicates["B"].labels == points_of(TRUTH[0] + NOISE[0, 0], observer="B")
    assert after[others[3].key].labels["tip"].observer == "B"
    assert with_colleague(merge.project).project == merge.project


def replicated(folder="/study"):
    project = with_colleague(study(folder)).project
    for row, key in enumerate(list(project.instances)[:3]):
        again = Replicate(points_of(TRUTH[row] + NOISE[1, row], observer="A"))
        project = with_replicate(project, key, "repeat 1", again)
    return project


def test_the_exported_replicates_and_factors_give_the_windows_anova(tmp_path):
    project = replicated(tmp_path)
    project = replace(project, sizes=dict.fromkeys(project.files(), (800, 600)))
    found = finish(study_steps(project))
    assert [(e.title, len(e.agreement.specimens)) for e in found.comparisons] == [
        ("A and B", 4),
        ("A, twice", 3),
    ]
    homolog.write_labels(project, tmp_path / "study.homolog")
    assert main(["convert", str(tmp_path / "study.homolog"), str(tmp_path / "r.tps"), "--replicates"]) == 0
    lines = (tmp_path / "r.tps").read_text().splitlines()
    shapes = np.array([line.split() for line in lines if "=" not in line], float).reshape(-1, 5, 2)
    factors = list(csv.DictReader((tmp_path / "r-specimens.csv").read_text().splitlines()))
    assert [row["ID"] for row in factors] == [line[3:] for line in lines if line.startswith("ID=")]
    columns = (
        np.unique([row[title] for row in factors], return_inverse=True)[1]
        for title in ("specimen", "observer")
    )
    expected = sequential_squares(textbook_superimposition(shapes), *columns)
    assert np.array([(row.df, row.ss) for row in found.replication.anova.rows]) == pytest.approx(expected)
    with pytest.raises(InputError, match="placed twice"):
        homolog.write_labels(study(tmp_path), tmp_path / "none.tps", replicates=True)


def reviewed(project):
    keys = list(project.instances)
    project = edits.set_label(replace(project, observer='B; "é"'), keys[4], "vein", Keypoint(5, 6))
    return suggestions.accept(project, keys[4:6], points=NAMES[:4])[0]


@pytest.mark.parametrize("name", ["labels.csv", "labels.tps"])
def test_a_file_gives_back_each_points_origin_and_observer(tmp_path, name):
    def sources(project):
        return [
            sorted(
                (round(p.x, 3), p.origin, p.observer, part)
                for part in ("labels", "suggestions")
                for p in getattr(each, part).values()
            )
            for each in project.instances.values()
        ]

    project = reviewed(study(tmp_path))
    project = with_instances(
        project, (replace(e, notes={"TPS COMMENT": "torn"}) for e in project.instances.values())
    )
    homolog.write_labels(project, tmp_path / name, predictions=True, image_height=600)
    read = homolog.read_labels(tmp_path / name, **{"image_height": 600} if name.endswith("tps") else {})
    assert sources(read) == sources(project)
    assert {each.notes.get("TPS COMMENT", "torn") for each in read.instances.values()} == {"torn"}


def paragraph(project):
    return finish(methods_steps(project)).paragraph


def test_the_methods_paragraph_counts_what_was_done():
    project = checked(reviewed(replicated()), range(10, 16))
    project = set_specimens(project, {list(project.instances)[-1]: SpecimenFacts(excluded="")})
    text = paragraph(project)
    for part in (
        f"5 landmarks on 39 specimens in Homolog {homolog.__version__}",
        "Of the 195 points, 25 were placed by hand, 4 were suggested by a model and accepted unchanged",
        "and 166 were placed by a model and not checked.",
        "excluded 1 further specimen.",
        "kernel ridge regression with the Huber loss, on Homolog's built-in",
        "6 specimens were drawn at random",
        "30 points lay on average 3.0 px",
        "On 4 specimens placed by hand by both A and B",
    ):
        assert part in text
    assert "1 was suggested by a model and corrected by hand" in paragraph(reviewed(study()))


def test_the_report_has_the_paragraph_and_the_replicates_with_names_as_text(leaves, leaf_model, tmp_path):
    project = replace(leaves, pairs=(), instances=dict(list(leaves.instances.items())[:3]))
    for key, each in project.instances.items():
        again = {name: p._replace(x=p.x + 1, observer="<b>") for name, p in each.labels.items()}
        project = with_replicate(project, key, "second", Replicate(again))
    run = Run("r", "", "", leaf_model.settings.to_json(), {}, leaf_model.report, "", b"")
    finish(report_steps(tmp_path / "report.html", project, run, leaf_model))
    page = (tmp_path / "report.html").read_text()
    assert paragraph(project) in html.unescape(page)
    assert "Unnamed and &lt;b&gt;: the shapes agree well" in page
    assert "<td>Residual</td>" in page


def test_the_methods_paragraph_says_nothing_that_was_not_done():
    assert paragraph(replace(project_of(TRUTH), runs=study().runs)).endswith(
        "All 200 points were placed by hand."
    )
    drawn = add_to_check(study(), list(study().instances)[10:20])
    assert "blind" not in paragraph(drawn)
    assert "settings are not on record" in paragraph(replace(drawn, runs=()))
    assert "ridge" not in paragraph(replace(drawn, runs=()))
    replaced = replace(drawn, runs=(replace(drawn.runs[0], id="later"),))
    assert "its last version was structured kernel ridge" in paragraph(replaced)
    assert "ridge" not in paragraph(replace(project_of(TRUTH, origin="accepted"), runs=drawn.runs))
