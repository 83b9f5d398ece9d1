"""What every method is: a scikit-learn classifier over a list of images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, cast, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from texbench.errors import TexbenchError
from texbench.methods.fold import Labelled, labelled
from texbench.methods.parameters import parameters_of
from texbench.sample import Sample, Source, sources_of
from texbench.specs import MethodSpec
from texbench.state import State
from texbench.tiling import DEFAULT_COUNT, DEFAULT_SEED, DEFAULT_SIDE, TileStore, Tiling
from texbench.workspace import Workspace

Images = Iterable[Sample | ArrayLike]

_SHAPES_SAMPLED = 32


@dataclass_transform(kw_only_default=True, eq_default=False)
def method_class[MethodClass: type](cls: MethodClass) -> MethodClass:
    """Turn a class's annotated attributes into its scikit-learn parameters."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


@method_class
class Method(ClassifierMixin, BaseEstimator):
    """Fitted, it has ``classes_``, ``state_`` (what its features learned) and ``classifier_state_``."""

    # Whether it uses weights learned from other data. None where that is not known.
    pretrained: ClassVar[bool | None] = False
    # The spec that it was made from, if any. Without an annotation it is not a parameter.
    spec = cast(MethodSpec | None, None)

    class_weight: Annotated[
        Literal["balanced"] | None, Field(description="balanced gives every class the same weight")
    ] = None
    tile: Annotated[int, Field(ge=8, description="The side of the tiles of a photo of over a megapixel")] = (
        DEFAULT_SIDE
    )
    tiles: Annotated[
        int, Field(ge=0, le=1024, description="How many tiles stand for such a photo. 0 reads all of it")
    ] = DEFAULT_COUNT
    seed: Annotated[int, Field(description="Seeds everything that is learned")] = DEFAULT_SEED
    n_jobs: Annotated[int | None, Field(description="Threads for fit and transform. By default, all")] = None

    def check_parameters(self) -> None:
        """Raise ``TexbenchError`` for a value that is not allowed. Extend this to check combinations."""
        for parameter in parameters_of(self).values():
            parameter.checked(parameter.value)

    def declared_files(self) -> Sequence[Path]:
        """Files other than source code that the features depend on, such as a checkpoint."""
        return [Path(file) for file in self.spec.files] if self.spec else ()

    @property
    def uses_colour(self) -> bool | None:
        return None

    def fit(self, X: Images, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn from images and their labels. With no labels, or one class, it cannot predict."""
        self.check_parameters()
        fold = labelled(some_sources(X), y, groups).tiled(self.tiling())
        self.fit_fold(fold, Workspace(jobs=self.n_jobs))
        return self

    def class_scores(self, X: Images) -> NDArray[Any]:
        """An (images, classes) array, in the order of ``classes_``. The highest score is the prediction."""
        check_is_fitted(self)
        if self.classifier_state_ is None:
            raise TexbenchError("To predict, fit the method on labelled images of at least two classes.")
        tiled = self.tiling().apply(some_sources(X))
        return tiled.vote(self.score_sources(tiled.sources, Workspace(jobs=self.n_jobs)))

    def decision_function(self, X: Images) -> NDArray[Any]:
        """The class scores. For two classes, as scikit-learn expects, the second's lead over the first."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Images) -> NDArray[Any]:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    # For the harness, which has already cut large photos into tiles.

    def tiling(self, store: TileStore | None = None) -> Tiling:
        return Tiling(self.tile, self.tiles, self.seed, store or TileStore())

    def fit_fold(self, fold: Labelled, workspace: Workspace, key: str | None = None) -> None:
        """Fit on a training fold. ``key`` names the method in the cache."""
        self.state_, self.classifier_state_ = self._fitted_states(fold, workspace, key)
        self.classes_ = fold.classes
        sampled = fold.sources[:: max(len(fold.sources) // _SHAPES_SAMPLED, 1)]
        # The usual size of what it has seen, and so of the regions that it can classify.
        self.region_ = tuple(np.median([source.shape for source in sampled], axis=0).astype(int).tolist())

    def score_sources(self, sources: Sequence[Source], workspace: Workspace) -> NDArray[Any]:
        raise NotImplementedError

    def _fitted_states(
        self, fold: Labelled, workspace: Workspace, key: str | None
    ) -> tuple[State, State | None]:
        raise NotImplementedError


def some_sources(images: Images) -> Sequence[Source]:
    if not (sources := sources_of(images)):
        raise TexbenchError("The list of images is empty.")
    return sources
