"""COCO, labelme and DeepLabCut."""

import json

import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from formats_support import blank_image, key, project_of, read, rows, said, write
from homolog import read_labels
from homolog.errors import FormatError
from homolog.formats import write_labels
from homolog.project import Keypoint


def coco():
    return {
        "images": [
            {"id": 0, "file_name": "d\\a.png", "width": 64, "height": 48},
            {"id": 7, "file_name": "b.png"},
        ],
        "categories": [
            {"id": 3, "name": "fly", "keypoints": ["head", "eye", "tail"], "skeleton": [[1, 3]]},
            {"id": 4, "name": "dish"},
            {"id": 5, "name": "bee", "keypoints": ["head", "sting"]},
        ],
        "annotations": [
            {
                "id": 10,
                "image_id": 0,
                "category_id": 3,
                "keypoints": [1, 2, 2.0, 0, 0, 0, 5, 6, 1],
                "area": 99,
            },
            {"id": 11, "image_id": 0, "category_id": 4, "bbox": [0, 0, 9, 9]},
            {
                "id": 12,
                "image_id": 0,
                "category_id": 5,
                "keypoints": [0, 0, 2, 0, 0, 0],
                "bbox": [0, 0, 4, 4],
            },
        ],
    }


def labelme(*shapes, image="a.png"):
    points = [
        {"label": label, "points": [[x, y]], "shape_type": "point", **more} for label, x, y, more in shapes
    ]
    return json.dumps({"shapes": points, "imagePath": image, "imageWidth": 64, "imageHeight": 48})


class TestCoco:
    def test_flags_instances_and_skeleton(self, tmp_path):
        reading = read(write(tmp_path / "a.json", json.dumps(coco()), "utf-16"))
        assert {k: dict(i.labels) for k, i in reading.project.instances.items()} == {
            key(tmp_path, "d/a.png", "1"): {"head": Keypoint(1, 2), "tail": Keypoint(5, 6, False)},
            key(tmp_path, "d/a.png", "2"): {"head": Keypoint(0, 0)},
            key(tmp_path, "b.png"): {},
        }
        assert reading.project.names == ("head", "eye", "tail", "sting")
        assert reading.project.skeleton == (("head", "tail"),)
        assert said(reading.remarks, "no keypoints", "annotation 2")

    def test_ids_categories_and_boxes_are_given_back(self, tmp_path):
        write_labels(read_labels(write(tmp_path / "a.json", json.dumps(coco()))), tmp_path / "b.json")
        written, given = json.loads((tmp_path / "b.json").read_text()), coco()
        assert [image["id"] for image in written["images"]] == [0, 7]
        for part in ("categories", "annotations"):
            for new, old in zip(written[part], given[part][::2], strict=True):
                assert old.items() <= new.items()

    def test_images_are_found_beside_the_annotations_folder(self, tmp_path):
        image = blank_image(tmp_path / "val/b.png")
        project = read_labels(write(tmp_path / "annotations/keypoints_val.json", json.dumps(coco())))
        assert image in {key.image for key in project.instances}

    def test_a_declared_size_is_compared_with_the_image(self, tmp_path):
        blank_image(tmp_path / "d/a.png", 48, 64)
        assert said(read(write(tmp_path / "a.json", json.dumps(coco()))).remarks, "a.png is not 64 × 48")

    @pytest.mark.parametrize(
        ("old", "new", "message"),
        [
            ("5, 6, 1]", "5, 6]", "annotation 1: .*8 numbers"),
            ("5, 6, 1]", "5, 6, 0.9]", "annotation 1: “tail”"),
            ("5, 6, 1]", "5, null, 1]", "annotation 1: “tail”"),
            ("5, 6, 1]", "5, [], 1]", "annotation 1: .*not a number"),
            ('"id": 7', '"id": 0', "image 2: .*same id"),
            ('12, "image_id": 0', '12, "image_id": 1', "annotation 3: no image"),
            ('"category_id": 5', '"category_id": 6', "annotation 3: no category"),
            ('"file_name": "b.png"', '"file_name": null', "image 2: “file_name” is missing"),
            ('"eye"', '"head"', "two keypoints of one name"),
            ('"keypoints": ["', '"parts": ["', "not as boxes"),
            ("99}", "99,}", "line 1, column .*not valid JSON"),
        ],
    )
    def test_faults_are_named(self, tmp_path, old, new, message):
        with pytest.raises(FormatError, match=message):
            read_labels(write(tmp_path / "a.json", json.dumps(coco()).replace(old, new)))

    def test_pycocotools_reads_and_scores_it(self, tmp_path):
        names = tuple(str(number) for number in range(1, 18))
        points = {
            name: (3 * int(name), int(name) ** 2, name != "5") for name in reversed(names) if name != "9"
        }
        blank_image(tmp_path / "翅.png")
        project = project_of(tmp_path, {"翅.png": points}, names=names, skeleton=(("2", "10"),))
        assert write_labels(project, tmp_path / "a.json") == []
        truth = COCO(tmp_path / "a.json")
        [category], [annotation], [image] = truth.cats.values(), truth.anns.values(), truth.imgs.values()
        assert (category["keypoints"], category["skeleton"]) == (list(names), [[2, 10]])
        assert (image["file_name"], image["width"], image["height"]) == ("翅.png", 64, 48)
        assert annotation["keypoints"][12:15] == [15, 25, 1]
        assert annotation["keypoints"][24:30] == [0, 0, 0, 30, 100, 2]
        assert annotation["num_keypoints"] == 16
        scoring = COCOeval(truth, truth.loadRes([{**annotation, "score": 1}]), "keypoints")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)


class TestLabelme:
    def test_the_origin_moves_half_a_pixel_and_back(self, tmp_path):
        shapes = [("左眼", 10, 20.1, {"visible": False}), ("b", 1, 2, {"group_id": 0, "difficult": True})]
        project = read_labels(write(tmp_path / "j/a.json", labelme(*shapes, image="..\\files\\a.jpg")))
        assert project.instances[key(tmp_path, "files/a.jpg")].labels == {"左眼": Keypoint(9.5, 19.6)}
        assert project.instances[key(tmp_path, "files/a.jpg", "0")].labels == {"b": Keypoint(0.5, 1.5, False)}
        write_labels(project, tmp_path / "j/b.json", "labelme")
        written = json.loads((tmp_path / "j/b.json").read_text("utf-8"))
        assert [(s["points"], s["group_id"]) for s in written["shapes"]] == [
            ([[10, 20.1]], None),
            ([[1, 2]], 0),
        ]
        assert (written["imagePath"], written["imageWidth"]) == ("../files/a.jpg", 64)

    def test_points_with_one_label_are_all_kept(self, tmp_path):
        reading = read(write(tmp_path / "a.json", labelme(("spot", 1, 2, {}), ("spot", 3, 4, {}))))
        assert reading.project.names == ("spot", "spot (2)")
        assert said(reading.remarks, "renamed", "shape 2")

    def test_a_folder_is_read_in_natural_order_and_other_files_are_reported(self, tmp_path):
        for number in (10, 2):
            write(tmp_path / f"{number}.json", labelme(("n", 1, 2, {}), image=f"{number}.png"))
        write(tmp_path / "broken.json", '{"shapes": [')
        reading = read(tmp_path)
        assert list(reading.project.instances) == [key(tmp_path, "2.png"), key(tmp_path, "10.png")]
        assert said(reading.remarks, "Files skipped", "broken.json")

    def test_images_of_one_name_get_a_file_each(self, tmp_path):
        project = project_of(tmp_path, {"one/a.png": {"n": (1, 2)}, "two/A.png": {"n": (3, 4)}})
        write_labels(project, tmp_path / "out", "labelme")
        assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["A (2).json", "a.json"]


class TestDeepLabCut:
    ANIMALS = (
        "scorer,,,me,me,me,me,me,me\n"
        "individuals,,,m1,m1,m2,m2,single,single\n"
        "bodyparts,,,nose,nose,nose,nose,corner,corner\n"
        "coords,,,x,y,x,y,x,y\n"
        "labeled-data,v1,a.png,0,1,2,3,4,5\n"
        "labeled-data,v1,b.png,,,,,,\n"
        "labeled-data,v1,c.png,,,8,9,,\n"
    )

    def test_several_animals_come_back_letter_for_letter(self, tmp_path):
        path = write(tmp_path / "labeled-data/v1/CollectedData.csv", self.ANIMALS)
        project = read_labels(path)
        assert rows(project, path.parent) == [
            ("a.png", "m1", "nose", 0, 1),
            ("a.png", "m2", "nose", 2, 3),
            ("a.png", "single", "corner", 4, 5),
            ("c.png", "m2", "nose", 8, 9),
        ]
        assert project.instances[key(path.parent, "b.png")].labels == {}
        assert said(write_labels(project, path, "deeplabcut"), "convertcsv2h5")
        assert path.read_text() == self.ANIMALS

    def test_frames_of_one_name_in_two_videos_stay_apart(self, tmp_path):
        for video in ("v1", "v2"):
            blank_image(tmp_path / f"labeled-data/{video}/a.png")
            text = f"scorer,me,me\nbodyparts,n,n\ncoords,x,y\nlabeled-data\\{video}\\a.png,1,{video[1]}\n"
            write(tmp_path / f"labeled-data/{video}/CollectedData.csv", text)
        assert rows(read_labels(tmp_path), tmp_path / "labeled-data") == [
            ("v1/a.png", "", "n", 1, 1),
            ("v2/a.png", "", "n", 1, 2),
        ]

    def test_a_video_folder_copied_out_of_its_project(self, tmp_path):
        blank_image(tmp_path / "a.png")
        assert key(tmp_path, "a.png", "m1") in read_labels(write(tmp_path / "a.csv", self.ANIMALS)).instances

    def test_a_missing_videos_frame_is_not_taken_from_another_video(self, tmp_path):
        folder = tmp_path / "labeled-data/v1"
        for name in "ab":
            blank_image(folder / f"{name}.png")
        text = (
            "scorer,me,me\nbodyparts,n,n\ncoords,x,y\nlabeled-data/v1/a.png,1,2\nlabeled-data/v2/b.png,3,4\n"
        )
        assert list(read(write(folder / "a.csv", text)).missing_images) == [str(folder.parent / "v2/b.png")]

    def test_predictions_bring_their_likelihood_and_need_images(self, tmp_path):
        header = "scorer,net,net,net\nbodyparts,n,n,n\ncoords,x,y,likelihood\n"
        [instance] = read_labels(write(tmp_path / "a.csv", header + "a.png,1,2,0.25\n")).instances.values()
        assert (instance.labels, instance.suggestions) == ({}, {"n": Keypoint(1, 2, True, 0.25)})
        with pytest.raises(FormatError, match="Which video is it"):
            read_labels(write(tmp_path / "a.csv", header + "0,1,2,0.25\n"))

    def test_pandas_reads_it_as_deeplabcut_does(self, tmp_path):
        labels = {
            "labeled-data/v/a.png": {"nose": (1.5, 0), "tail": (3, 4, False)},
            "labeled-data/v/b.png": {},
        }
        remarks = write_labels(project_of(tmp_path, labels), tmp_path / "a.csv", "deeplabcut")
        frame = pd.read_csv(tmp_path / "a.csv", header=[0, 1, 2], index_col=[0, 1, 2])
        assert frame.columns.names == ["scorer", "bodyparts", "coords"]
        assert frame.loc[("labeled-data", "v", "a.png"), "homolog"]["nose"].tolist() == [1.5, 0]
        assert frame.shape == (2, 4) and frame.count().sum() == 2
        assert said(remarks, "Left out: occluded keypoints: 1")

    def test_pandas_reads_several_animals(self, tmp_path):
        project = project_of(tmp_path, {("a.png", "m1"): {"n": (1, 2)}, ("a.png", ""): {"n": (3, 4)}})
        write_labels(project, tmp_path / "a.csv", "deeplabcut")
        frame = pd.read_csv(tmp_path / "a.csv", header=[0, 1, 2, 3], index_col=0)
        assert frame.columns.get_level_values("individuals").tolist() == [
            "m1",
            "m1",
            "individual",
            "individual",
        ]
        assert frame.loc["a.png"].tolist() == [1, 2, 3, 4]
