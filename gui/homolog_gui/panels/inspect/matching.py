"""Inspecting a matcher: the pair on screen, and the pairs worst first."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QTabWidget, QWidget

from homolog.project import Pair, Project
from homolog.reports.kept_links import with_kept_links
from homolog.reports.links import PairLinks, pair_title, pose_sentence
from homolog.reports.scores import PairScore
from homolog.training.placing_report import Length
from homolog.training.unseen import UNKNOWN, Unseen
from homolog_gui.overlay import Overlay, OverlayControls
from homolog_gui.panels.inspect.keypoints import KeypointsTab
from homolog_gui.panels.inspect.links import LinksTab
from homolog_gui.panels.inspect.scoreboard import SCOPES, Scoreboard
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.parts import button, column, count, holder, label, row, set_role
from homolog_gui.widgets.table import Column, SortableTable, TableRow

COLUMNS = (
    Column("A"),
    Column("B"),
    Column("Right", 50, "{:.0f}%", bar=True, tip="The share of links that agree with the labels"),
    Column("Error", 66, "{!s}", tip="The mean distance from the model's choice to the labelled partner"),
)


class MatchingView(QWidget):
    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__()
        self._document, self._canvas = workspace.document, workspace.canvas
        self._trainer = workspace.trainer
        self.scoreboard = Scoreboard(workspace, self)
        self.links, self.keypoints = LinksTab(workspace), KeypointsTab(workspace.document)
        self.bottom = QTabWidget(tabBarAutoHide=True)
        self.bottom.addTab(self.links, "Links of this pair")
        self.bottom.addTab(self.keypoints, "Keypoints and confusions")
        self.summary, self.pose, self.total = label(role="heading"), label(role="muted"), label(role="muted")
        # Room for two lines keeps the list of pairs from moving under the mouse.
        self.pose.setMinimumHeight(2 * self.fontMetrics().height())
        self.pose.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.keep_button = button("Keep these links as labels", self._keep_links, icon="check")
        self.overlay = OverlayControls(overlay, compact=True)
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setMaximum(100)
        self.threshold.setAccessibleName("Least confidence")
        self.threshold.setProperty("tip", "Hide the links that the model is less sure of")
        self._threshold_text = label("≥ 0%", wrap=False)
        self._threshold_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("≥ 100%"))
        self.scope, self.pairs = Choice("Which pairs", {}), SortableTable("Pairs, worst first", COLUMNS)
        self.scope.setMinimumContentsLength(11)
        this_pair = (self.summary, self.pose, self.keep_button, self.overlay)
        slider = row(label("Confidence", wrap=False), self.threshold, self._threshold_text)
        heading = row(label("Worst first", "heading", wrap=False), None, self.scope)
        self._by_model = holder(ranking := column(slider, heading, self.pairs, self.total))
        ranking.setStretchFactor(self.pairs, 1)
        self.setLayout(layout := column(*this_pair, self._by_model))
        layout.setStretchFactor(self._by_model, 1)
        self._connect()
        self._show_scores()
        self.scoreboard.refresh()
        self.links.refresh()

    def _connect(self) -> None:
        self.scoreboard.changed.connect(self._show_scores)
        self.scoreboard.changed.connect(self._show_pair)
        self.links.changed.connect(self._show_pair)
        self.scope.activated.connect(self._on_scope_chosen)
        self.pairs.chosen.connect(self._on_pair_chosen)
        self.threshold.valueChanged.connect(self._apply_threshold)
        self._document.step_changed.connect(self._apply_threshold)
        self._trainer.model_changed.connect(self._show_pair)

    def _on_scope_chosen(self) -> None:
        self.scoreboard.set_scope(self.scope.value())

    def _on_pair_chosen(self, pair: Pair) -> None:
        self._document.go_to(pair)

    def _apply_threshold(self) -> None:
        threshold = self.threshold.value() / 100
        self._threshold_text.setText(f"≥ {threshold:.0%}")
        self.links.set_threshold(threshold)
        # Export keeps the thinning, so that the saved view is the one that was chosen here.
        self._canvas.set_threshold(threshold if self._document.step in ("Inspect", "Export") else 0.0)

    def _show_pair(self) -> None:
        found, prediction = self.links.found, self._document.prediction
        is_learned = self._document.pair in self.scoreboard.learned
        self.summary.setText("No pair is on screen" if found is None else _describe(found, is_learned))
        set_role(self.pose, "warning" if prediction and prediction.matches.lost else "muted")
        if prediction is not None:
            self.pose.setText(pose_sentence(prediction.matches))
        elif found is None:
            self.pose.setText("Choose one in the list, or in the Pairs step.")
        else:
            self.pose.setText("")
        self.keep_button.setVisible(found is not None and found.count("predicted") > 0)
        self.pairs.select(self._document.pair)

    def _show_scores(self) -> None:
        board = self.scoreboard
        if list(map(self.scope.itemData, range(self.scope.count()))) != board.scopes:
            self.scope.set_titles({scope: SCOPES[scope] for scope in board.scopes})
        if self.scope.value() != board.scope:
            self.scope.set_value(board.scope)
        self.scope.setVisible(len(board.scopes) > 1 and self._trainer.model is not None)
        ranked = sorted(board.scores, key=lambda each: each.rank)
        self.pairs.set_rows(
            [_row(score, board, self._document.project) for score in ranked],
            "No pair has points on both images yet." * (board.total == 0),
        )
        self.total.setText(self._describe_total())
        self.keypoints.show_tally(board.tally, board.titles)
        self.bottom.setTabVisible(self.bottom.indexOf(self.keypoints), self._trainer.model is not None)
        self._by_model.setVisible(self._trainer.model is not None)

    def _describe_total(self) -> str:
        board, model = self.scoreboard, self._trainer.model
        if board.total and len(board.scores) < board.total:
            return f"Matching pair {len(board.scores) + 1:,} of {board.total:,}…"
        sentences = []
        if board.tally.judged:
            is_tested = all(score.pair.split == "test" for score in board.tally.judged)
            pairs = count(len(board.tally.judged), "test pair" if is_tested else "pair")
            sentences.append(f"{board.tally.accuracy:.1f}% of links right on {pairs}.")
        if learned := sum(score.pair in board.learned for score in board.scores):
            sentences.append(
                f"The model learned from {count(learned, 'pair')} here, which cannot measure it. "
                "Those that it disagrees with most come first."
            )
        elif board.tally.judged and not is_tested and model and not Unseen.in_model(model).taught:
            sentences.append(UNKNOWN)
        if board.tally.problems:
            sentences.append(f"{count(len(board.tally.problems), 'image')} could not be read.")
        return " ".join(sentences)

    def _keep_links(self) -> None:
        if found := self.links.found:
            known = self._trainer.placer.names if self._trainer.placer else ()
            project, kept, refusal = with_kept_links(
                self._document.project, found, self.links.shown_links(), known, self._trainer.current.run_id
            )
            self._document.apply("Keep the model's links", project)
            self._document.notify(
                f"Kept {count(kept, 'link')}." + f" Not all could be: {refusal}" * bool(refusal)
            )


def _row(score: PairScore, board: Scoreboard, project: Project) -> TableRow:
    pair, is_learned = score.pair, score.pair in board.learned
    error = Length.of(score.error, project.scale(pair.b.image))
    return TableRow(
        pair,
        (
            board.titles[pair.a],
            board.titles[pair.b],
            *((None, None) if is_learned else (score.accuracy, error)),
        ),
        bool(score.problem),
        pair_title(pair) + ": the model learned from it" * is_learned,
    )


def _describe(found: PairLinks, is_learned: bool) -> str:
    if judged := found.count("right", "wrong", "missed"):
        if is_learned:
            return f"Learned from; {count(judged - found.count('right'), 'link')} disputed"
        return f"{found.count('right')} of {count(judged, 'link')} right"
    if labelled := found.count("labelled"):
        return f"{count(labelled, 'link')} of your own"
    return f"{count(found.count('predicted'), 'link')} predicted" if found.links else "No links yet"
