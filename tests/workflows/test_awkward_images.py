"""Images as they really come, from the label file through training to the exported model."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import homolog
from formats_support import project_of
from gui_support import click_image, click_step, settle
from homolog.formats import write_labels
from homolog.images.loading import load_image


def save_sideways(path, pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(path, exif=exif, quality=95)


def test_turned_deep_and_unreadable_images_train_and_match(tmp_path, leaves, caplog):
    folder = tmp_path / "翅膀"
    folder.mkdir()
    a, b = list(leaves.instances.values())[:2]
    save_sideways(folder / "é 1.jpg", load_image(a.image))
    tifffile.imwrite(folder / "deep.tif", load_image(b.image).astype(">u2") * 16)
    (folder / "c.png").touch()
    labels = {"é 1.jpg": a.labels, "deep.tif": b.labels, "c.png": b.labels}
    write_labels(project_of(folder, labels), folder / "labels.json")

    homolog.train(homolog.read_labels(folder / "labels.json"), place=False).save(folder / "模型.npz")
    assert "c.png is empty" in caplog.text
    model = homolog.load_model(folder / "模型.npz")

    for awkward, plain in ((folder / "é 1.jpg", a), (folder / "deep.tif", b)):
        matches = model.match(awkward, plain.points(), plain.image, plain.points()[::-1])
        assert matches.partner.tolist() == list(reversed(range(len(plain.labels))))
        assert matches.confidence.min() > 0.5


def test_the_window_shows_the_engines_pixels_and_labels_in_them(qtbot, window, tmp_path):
    strip = np.random.default_rng(0).integers(0, 255, (100, 40000, 3), np.uint8)
    save_sideways(tmp_path / "strip.jpg", strip)
    window.session.open_paths([tmp_path / "strip.jpg"])
    settle(qtbot, window)
    click_step(window, "Label")
    settle(qtbot, window)
    shown = window.workspace.canvas.pixels(0)
    assert shown.shape == strip.shape and np.array_equal(shown, load_image(tmp_path / "strip.jpg"))
    click_image(window, 0, 39000, 50)
    assert window.workspace.document.instance.points().tolist() == [pytest.approx([39000, 50], abs=1)]
