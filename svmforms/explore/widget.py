"""The widget: what Python sees of the explorer, and its exchange with the browser."""

from __future__ import annotations

import contextlib
import numbers
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
from IPython.display import display
from numpy.typing import ArrayLike

from svmforms.builder.formulation import Formulation
from svmforms.errors import InputError
from svmforms.explore.assets import DRAWING, joined
from svmforms.explore.frame import Frame
from svmforms.explore.gestures import perform
from svmforms.explore.picture import picture_of
from svmforms.explore.scene import Scene
from svmforms.explore.still import still_of
from svmforms.explore.words import status_of, title_of
from svmforms.inputs import read_new_features
from svmforms.inputs.arrays import Labels, Matrix, Vector
from svmforms.results.fit import ClassifierFit

if TYPE_CHECKING:
    import pandas as pd


def _switch(on: object) -> bool:
    if not isinstance(on, bool | np.bool_):
        raise InputError(f"{on!r} is neither on nor off. Pass True or False.")
    return bool(on)


class Explorer(anywidget.AnyWidget):
    """Classifiers that follow their points and sliders. `svmforms.explore` makes one.

    Whatever the mouse does shows in these members, and whatever these methods do shows on the
    screen. Rows are counted from 0, in the current `X`.

    Examples
    --------
    >>> sf.explore([[0, 0], [4, 0]], ["no", "yes"], sf.hard_margin)
    Explorer of 2 points. A line separates the classes.
      hard_margin
    """

    _esm = joined(*DRAWING, "channel.js", "hand.js", "keys.js", "explorer.js")
    _css = joined("explorer.css")

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        # JupyterLab can deliver a gesture on one thread while a cell runs on another.
        self._lock = threading.RLock()
        self._is_watched = False
        super().__init__()
        self.on_msg(self._answer)

    @property
    def X(self) -> Matrix | pd.DataFrame:
        """A copy of the current points, in the user's units: a DataFrame if X was one."""
        return self._scene.sample.X

    @property
    def y(self) -> Labels | pd.Series:
        """A copy of the current labels: a Series if X or y came with names."""
        return self._scene.sample.y

    @property
    def frame(self) -> Frame:
        """The square of the plane that the panels show: its `corner` and `size`."""
        return self._scene.frame

    @property
    def parameters(self) -> dict[str, float]:
        """The value of each slider, by name."""
        with self._lock:
            return dict(self._scene.values)

    @property
    def linked(self) -> bool:
        """Whether L, C, λ and ν are kept at equivalent values. `link` switches it."""
        return self._scene.leader is not None

    @property
    def formulations(self) -> tuple[Formulation | None, ...]:
        """Each panel's current problem, or None where none can be stated."""
        with self._lock:
            return tuple(result.formulation for result in self._scene.results())

    @property
    def fits(self) -> tuple[ClassifierFit | None, ...]:
        """Each panel's current fit, or None where there is no solution."""
        with self._lock:
            return tuple(result.fit for result in self._scene.results())

    @property
    def messages(self) -> tuple[str, ...]:
        """Why each panel has no fit, or one that is not certified. Empty where all is well."""
        with self._lock:
            return tuple(result.message for result in self._scene.results())

    def move(self, row: int, to: ArrayLike) -> None:
        """Move a point.

        Parameters
        ----------
        row : int
        to : pair of float
            In the user's units.

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"])
        >>> explorer.move(1, [2, 3])
        >>> explorer.X.tolist()
        [[0.0, 0.0], [2.0, 3.0]]
        """
        with self._editing() as scene:
            scene.edit(scene.points.moved(self._row(row), self._point(to)))

    def add(self, point: ArrayLike, label: Any) -> None:
        """Add a point, as the last row.

        Parameters
        ----------
        point : pair of float
            In the user's units.
        label
            One of the two classes.

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"], sf.hard_margin)
        >>> explorer.add([3, 0], "no")
        >>> round(explorer.fits[0].margin, 9)
        0.5
        """
        with self._editing() as scene:
            negative, positive = scene.classes.tolist()
            if np.ndim(label) != 0 or label not in (negative, positive):
                raise InputError(f"{label!r} is not a class. Choose {negative!r} or {positive!r}.")
            scene.edit(scene.with_point(self._point(point), label == positive))

    def delete(self, row: int) -> None:
        """Delete a point. The later rows move up by one.

        Parameters
        ----------
        row : int

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"], sf.hard_margin)
        >>> explorer.delete(0)
        >>> explorer.messages
        ('Only one class is left. Add a point with y = no, or relabel one.',)
        """
        with self._editing() as scene:
            scene.edit(scene.points.without(self._row(row)))

    def relabel(self, row: int) -> None:
        """Give a point the other class.

        Parameters
        ----------
        row : int

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [2, 0], [4, 0]], ["no", "no", "yes"])
        >>> explorer.relabel(1)
        >>> explorer.y.tolist()
        ['no', 'yes', 'yes']
        """
        with self._editing() as scene:
            scene.edit(scene.points.relabelled(self._row(row)))

    def update(self, **parameters: float) -> None:
        """Move sliders.

        Parameters
        ----------
        **parameters : float
            New values, by the names in `parameters`. They may lie beyond a slider's ends.
            A number that the explorer has printed, as in "same as L = 10.35", stands for the
            exact value behind it.

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"], sf.slack_budget)
        >>> explorer.update(L=1)
        >>> round(explorer.fits[0].margin, 9)
        4.0
        """
        with self._editing() as scene:
            scene.slide(parameters, typed=True)

    def link(self, on: bool = True) -> None:
        """Keep L, C, λ and ν at values that give the same classifier.

        The one that was last set leads, or else C. The others follow it as it moves, and as the
        points do.

        Parameters
        ----------
        on : bool
            False sets the sliders free again, where they are.

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [2, 0]], ["no", "yes"], sf.slack_budget, sf.hinge_ridge)
        >>> explorer.link()
        >>> explorer.update(L=1)
        >>> round(explorer.parameters["lam"], 9)
        4.0
        """
        with self._editing() as scene:
            scene.set_linked(_switch(on))

    def show_multipliers(self, on: bool = True) -> None:
        """Write α beside the support vectors of every panel.

        Parameters
        ----------
        on : bool
            False hides them again.

        Examples
        --------
        >>> sf.explore([[0, 0], [4, 0]], ["no", "yes"]).show_multipliers()
        """
        with self._editing() as scene:
            scene.with_multipliers = set(range(len(scene.panels))) if _switch(on) else set()

    def reset(self) -> None:
        """Go back to the starting points and parameters.

        Examples
        --------
        >>> explorer = sf.explore([[0, 0], [4, 0]], ["no", "yes"])
        >>> explorer.delete(0)
        >>> explorer.reset()
        >>> len(explorer.X)
        2
        """
        with self._editing() as scene:
            scene.reset()

    def __repr__(self) -> str:
        with self._lock:
            lines = [f"Explorer of {status_of(self._scene)}"]
            for position, result in enumerate(self._scene.results()):
                trouble = f": {result.headline}" if result.headline else ""
                lines.append(f"  {title_of(self._scene, position)}{trouble}")
        return "\n".join(lines)

    def _ipython_display_(self) -> None:
        # Two outputs, since JupyterLab shows no fallback for a widget whose kernel has gone.
        if self.comm is not None:
            widget, metadata = self._repr_mimebundle_()
            display(widget, metadata=metadata, raw=True)
        with self._lock:
            display(still_of(self._scene, self._still_class), raw=True)

    @property
    def _still_class(self) -> str:
        return f"svmforms-still-{self._model_id}"

    def _answer(self, _widget: Explorer, request: dict[str, Any], _buffers: list[bytes]) -> None:
        """Carry out a batch of gestures, and then solve once."""
        with self._lock:
            self._is_watched, refusal, refused = True, "", None
            for gesture in request["gestures"]:
                try:
                    perform(self._scene, gesture)
                except InputError as error:
                    refusal, refused = str(error), gesture.get("name")
            self._send_picture(answers=request["ticket"], refusal=refusal, refused=refused)

    def _send_picture(self, **extra: object) -> None:
        self.send({"picture": picture_of(self._scene), "still": self._still_class, **extra})

    @contextlib.contextmanager
    def _editing(self) -> Iterator[Scene]:
        with self._lock:
            yield self._scene
            if self._is_watched:
                self._send_picture()

    def _row(self, row: object) -> int:
        n = len(self._scene.points)
        if not isinstance(row, numbers.Integral) or isinstance(row, bool) or not -n <= int(row) < n:
            remedy = f"Choose a whole number from 0 to {n - 1}." if n else "Add a point first."
            raise InputError(f"There is no row {row!r}. {remedy}")
        return int(row) % n

    def _point(self, point: ArrayLike) -> Vector:
        example = "Pass two finite numbers, one for each feature."
        try:
            values = read_new_features(point, self._scene.data.features).values
        except InputError as error:
            raise InputError(f"{point!r} is not a point. {example}") from error
        if len(values) != 1:
            raise InputError(f"That is {len(values)} points, not one. {example}")
        return values[0]
