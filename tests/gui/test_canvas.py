from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter

from homolog.errors import SaveError
from homolog.images.loading import load_image
from homolog_gui.widgets.canvas import CanvasLayer, CanvasPicture, DrawnLink, Mark, PairCanvas, Tool, painting
from homolog_gui.widgets.canvas.picture import Tone
from homolog_gui.widgets.canvas.region import RegionTool

LEFT = Qt.MouseButton.LeftButton


def black(width=200, height=120):
    return np.zeros((height, width, 3), np.uint8)


@pytest.fixture
def canvas(qtbot):
    widget = PairCanvas()
    qtbot.addWidget(widget)
    widget.resize(804, 400)
    widget.set_sides(["a", "b"])
    for side in range(2):
        widget.set_picture(side, CanvasPicture(black()))
        widget.set_marks(side, [Mark("x", 100, 30, "#00ff00"), Mark("y", 100, 90, "#00ff00", caption="<y&>")])
    widget.show()
    return widget


def painted(canvas, ratio=1.0):
    image = QImage(canvas.size() * ratio, QImage.Format.Format_RGBX8888)
    image.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        painting.paint(painter, canvas, ratio)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(float)


def centre_of(weights, ratio=1.0):
    """In widget coordinates, in which the first pixel's centre is at a half."""
    rows, columns = np.indices(weights.shape)
    return [(np.average(axis, weights=weights) + 0.5) / ratio for axis in (columns, rows)]


def at(canvas, side, x, y):
    return QPointF(*canvas.panes[side].to_screen((x, y))).toPoint()


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
@pytest.mark.parametrize(
    ("size", "zoom"), [((200, 120), 1), ((200, 120), 9), ((3001, 1803), 1), ((40000, 100), 30)]
)
def test_a_spot_is_drawn_where_a_click_would_find_it(canvas, ratio, size, zoom):
    pixels, pane = black(*size), canvas.panes[1]
    x, y, half = size[0] // 3, size[1] // 3, 1 if size[0] == 200 else 20
    pixels[y - half : y + half + 1, x - half : x + half + 1, 0] = 255
    canvas.set_picture(1, CanvasPicture(pixels))
    canvas.set_marks(1, [])
    if zoom > 1:
        pane.zoom_by(zoom, np.zeros(2))
        pane.look_at(np.array([x + 0.3, y - 0.4]))
    screen = painted(canvas, ratio)
    redness = screen[..., 0] * (screen[..., 1:].sum(axis=2) == 0)
    assert centre_of(redness, ratio) == pytest.approx(pane.to_screen((x, y)), abs=0.5 / ratio)


def test_a_marker_is_centred_on_its_point(canvas):
    canvas.set_marks(0, [Mark("x", 40.3, 70.6, "#ff0000")])
    screen = painted(canvas)
    redness = screen[..., 0] * (screen[..., 1:].sum(axis=2) == 0)
    assert centre_of(redness) == pytest.approx(canvas.panes[0].to_screen((40.3, 70.6)), abs=0.15)


def test_links_differ_in_shape_as_well_as_colour(canvas):
    shapes = []
    for link in (
        DrawnLink("x", "x", "right"),
        DrawnLink("x", "x", "wrong"),
        DrawnLink("x", None, "unmatched"),
    ):
        canvas.set_links([link])
        shapes.append(painted(canvas)[120:200].max(axis=2) > 90)
    right, wrong, unmatched = (shape[:, 230:380].any(axis=0).mean() for shape in shapes)
    assert (right, unmatched) == (1, 0)
    assert 0.4 < wrong < 0.9
    assert shapes[2][:, 180:220].sum() > shapes[2][:, 584:624].sum()


def test_the_threshold_thins_links_and_hovering_finds_the_rest(qtbot, canvas):
    canvas.set_links([DrawnLink("x", "x", "right", 0.9), DrawnLink("y", "y", "right", 0.2)])
    canvas.set_threshold(0.5)
    hovered = []
    canvas.link_hovered.connect(hovered.append)
    for y in (30, 90):
        qtbot.mouseMove(canvas, at(canvas, 0, 160, y))
    assert hovered == ["x", ""]
    with qtbot.waitSignal(canvas.mark_clicked) as clicked:
        qtbot.mouseClick(canvas, LEFT, pos=at(canvas, 1, 30, 30))
    assert clicked.args == [0, "x"]


def test_zooming_keeps_the_point_under_the_cursor_and_linked_views_move_together(canvas):
    canvas.views_linked = True
    cursor = QPointF(at(canvas, 0, 40, 30))
    before = canvas.panes[0].to_image(cursor)
    canvas.zoom(3, cursor)
    assert canvas.panes[0].to_image(cursor) == pytest.approx(before)
    canvas.pan(1, np.array([15, 5]))
    assert canvas.panes[0].centre == pytest.approx(canvas.panes[1].centre)
    canvas.zoom_to_actual_size()
    assert [pane.zoom for pane in canvas.panes] == pytest.approx([1, 1])


def test_a_heat_map_glows_where_its_transform_puts_it(canvas):
    values = np.zeros((12, 20))
    values[7, 4] = 1
    canvas.set_marks(0, [])
    canvas.set_heat(0, values, np.array([[10, 0, 4.5], [0, 10, 4.5]]))
    inside = np.zeros((400, 804))
    inside[110:315, 12:388] = 1
    glow = np.maximum(painted(canvas)[..., 0] - 5, 0) * inside
    assert centre_of(glow) == pytest.approx(canvas.panes[0].to_screen((44.5, 74.5)), abs=1)


def test_a_region_is_chosen_by_a_drag_in_any_direction(qtbot, canvas):
    chosen = []
    canvas.set_tool(RegionTool(canvas, lambda *found: chosen.append(found)))
    qtbot.mousePress(canvas, LEFT, pos=at(canvas, 1, 150, 20))
    qtbot.mouseMove(canvas, at(canvas, 1, 50, 100))
    qtbot.mouseRelease(canvas, LEFT, pos=at(canvas, 1, 50, 100))
    assert (chosen, canvas.tool) == ([(1, pytest.approx((50, 20, 150, 100), abs=0.5))], None)


@pytest.mark.parametrize("turn", [[[0, -1], [1, 0]], [[-1, 0], [0, 1]], [[0, 1], [1, 0]], [[-1, 0], [0, -1]]])
def test_pixels_layers_and_clicks_agree_in_a_turned_view(qtbot, canvas, turn):
    class Dot(CanvasLayer):
        def paint(self, painter, pane, side):
            if side == 0:
                painter.fillRect(pane.screen_rect((148, 78, 152, 82)), Qt.GlobalColor.blue)

    pixels, pane = black(), canvas.panes[0]
    pixels[29:32, 39:42, 0] = 255
    canvas.set_picture(0, CanvasPicture(pixels))
    canvas.add_layer(Dot())
    canvas.turn(np.array(turn))
    screen = painted(canvas)
    red, blue = (centre_of(screen[..., c] * (screen.sum(axis=2) == screen[..., c])) for c in (0, 2))
    assert red == pytest.approx(pane.to_screen((40, 30)), abs=0.5)
    assert np.subtract(blue, red) == pytest.approx(pane.zoom * np.dot(turn, (110, 50)), abs=0.7)
    canvas.editable = True
    with qtbot.waitSignal(canvas.image_clicked) as clicked:
        qtbot.mouseClick(canvas, LEFT, pos=QPointF(*red).toPoint())
    assert clicked.args[1:3] == pytest.approx([40, 30], abs=0.6)


def test_a_tool_takes_clicks_and_keys_until_esc(qtbot, canvas):
    class Recorder(Tool):
        def click(self, spot):
            events.append((round(spot.x), round(spot.y)))

        def confirm(self):
            events.append("enter")

        def cancel(self):
            events.append("cancel")

    events, canvas.editable = [], True
    canvas.mark_clicked.connect(lambda side, name: events.append(name))
    canvas.set_tool(Recorder())
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Escape, Qt.Key.Key_Escape):
        qtbot.mouseClick(canvas, LEFT, pos=at(canvas, 0, 100, 30))
        qtbot.keyClick(canvas, key)
    assert events == [(100, 30), "enter", (100, 30), "cancel", "x"]


def test_linked_views_follow_a_mapping(canvas):
    canvas.views_linked, canvas.view_link = True, lambda side, points: points / 2 + (30, 10)
    canvas.zoom(3, QPointF(at(canvas, 0, 40, 30)))
    a, b = canvas.panes
    assert (*b.centre, b.zoom) == pytest.approx((*(a.centre / 2 + (30, 10)), 2 * a.zoom))


def test_brightness_changes_the_screen_and_not_the_pixels(canvas):
    canvas.set_picture(0, CanvasPicture(black() + 64))
    canvas.tone = Tone(brightness=1)
    assert painted(canvas)[210, 60, 0] == round(255 * (64 / 255) ** (1 / 3))
    assert canvas.pixels(0).max() == 64


def test_the_loupe_magnifies_what_is_under_the_cursor(qtbot, canvas):
    pixels = black()
    pixels[100, 20] = (255, 0, 0)
    canvas.set_picture(0, CanvasPicture(pixels))
    canvas.editable = True
    qtbot.mouseMove(canvas, at(canvas, 0, 23, 103))
    loupe = painted(canvas)[36:184, 242:390]
    assert (loupe == (255, 0, 0)).all(axis=2).sum() == pytest.approx((4 * canvas.panes[0].zoom) ** 2, rel=0.2)


def test_the_view_is_exported_as_png_and_svg(canvas, tmp_path):
    canvas.export_view(tmp_path / "view.png")
    x, y = (2 * canvas.panes[1].to_screen((100, 30))).astype(int)
    assert load_image(tmp_path / "view.png")[y, x].tolist() == [0, 255, 0]
    canvas.export_view(tmp_path / "view.svg")
    assert "<y&>" in "".join(ElementTree.parse(tmp_path / "view.svg").getroot().itertext())
    with pytest.raises(SaveError, match="png"):
        canvas.export_view(tmp_path / "view.gif")


@pytest.mark.parametrize("is_upright", [False, True])
def test_names_keep_off_a_bar_that_is_printed_on_the_photograph(canvas, is_upright):
    pixels, stroke = black(), np.s_[50:90, 106:109] if is_upright else np.s_[83:86, 96:150]
    pixels[stroke] = 255
    canvas.set_picture(0, CanvasPicture(pixels))
    shown, pane = painted(canvas), canvas.panes[0]
    x, y = pane.to_screen(np.argwhere(pixels[..., 0])[:, ::-1]).astype(int).T
    assert shown[y, x].min() > 150
    assert [mark.name for _, mark in pane.captions[1]] == ["y"]
