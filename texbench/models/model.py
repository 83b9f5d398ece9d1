"""A fitted method, with how its images were prepared."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texbench.errors import TexbenchError, raise_problems
from texbench.failures import FAILURES, cause
from texbench.images import image_files, read_image
from texbench.images.levels import white_level_for
from texbench.images.reading import bits_of, read_file
from texbench.methods.base import Method
from texbench.sample import Sample, Source, sources_of
from texbench.tiling import Tiled, Tiling
from texbench.workspace import Progress, Workspace

Photo = str | Path | Sample | NDArray[Any]

_PHOTOS_AT_ONCE = 128


@dataclass(frozen=True)
class Verdict:
    """One photo's class, or why it has none. A higher score is likelier, and is not a probability."""

    path: str
    label: Any = None
    score: float | None = None
    scores: Mapping[Any, float] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class Model:
    """``method`` is fitted. ``white_level`` is white in the 16-bit files that it was trained on."""

    method: Method
    white_level: int | None = None
    trained_on: Mapping[str, Any] = field(default_factory=dict)

    @property
    def classes(self) -> list[Any]:
        return self.method.classes_.tolist()

    def save(self, path: str | Path) -> None:
        """Write the model as one file, which ``load_model`` reads."""
        from texbench.models.storage import save_model

        save_model(self, Path(path))

    def predict(self, photos: Iterable[Photo] | str | Path, *, jobs: int | None = None) -> list[Any]:
        """The class of each file, array or image in a folder. Any that cannot be read is an error."""
        verdicts = list(self.classify(photos, jobs=jobs))
        raise_problems("Some photos cannot be classified:", [v.error for v in verdicts if v.error])
        return [verdict.label for verdict in verdicts]

    def classify(
        self,
        photos: Iterable[Photo] | str | Path,
        *,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Verdict]:
        """A verdict for each photo, in order. One that cannot be read does not stop the others."""
        found = list(_expanded([photos] if isinstance(photos, str | Path) else photos))
        names = [str(p) if isinstance(p, str | Path) else f"image {n}" for n, p in enumerate(found)]
        workspace, tiling = Workspace(jobs=jobs or self.method.n_jobs), self.method.tiling()
        prepare = partial(self.for_files(found)._parts, tiling)
        with (progress or Progress()).task("Classifying", len(found)) as advance:
            for start in range(0, len(found), _PHOTOS_AT_ONCE):
                some = range(len(found))[start : start + _PHOTOS_AT_ONCE]
                parts = workspace.map(lambda n: prepare(names[n], found[n]), some, "Reading")
                yield from self._verdicts([names[n] for n in some], parts, workspace)
                advance(len(some))

    def read(self, photo: Photo) -> Sample:
        """A photo, prepared as the training images were."""
        if isinstance(photo, str | Path):
            if Path(photo).is_dir():
                raise TexbenchError(f"{photo} holds no images.")
            return Sample(read_image(photo, self.white_level))
        return photo if isinstance(photo, Sample) else Sample(photo)

    def for_files(self, photos: Iterable[Photo]) -> Model:
        """A model that saw only 8-bit files takes one white level from all the photos that it is given."""
        if self.white_level:
            return self
        files = [Path(photo) for photo in photos if isinstance(photo, str | Path)]
        return replace(self, white_level=white_level_for(map(_bits_if_readable, files)))

    def _parts(self, tiling: Tiling, name: str, photo: Photo) -> list[Sample] | str:
        """What stands for a photo, or why it cannot be read."""
        try:
            sample = self.read(photo)
        except TexbenchError as error:
            return _named(name, error)
        return tiling.cut(sample) if tiling.applies_to(sources_of([sample])[0]) else [sample]

    def _verdicts(
        self, names: Sequence[str], parts: Sequence[list[Sample] | str], workspace: Workspace
    ) -> list[Verdict]:
        readable = [(name, own) for name, own in zip(names, parts, strict=True) if not isinstance(own, str)]
        sources = [
            Source(name, partial(own.__getitem__, n)) for name, own in readable for n in range(len(own))
        ]
        try:
            scores = self.method.score_sources(sources, workspace) if sources else np.empty((0, 0))
        except FAILURES as error:
            if len(names) == 1:
                return [Verdict(names[0], error=_named(names[0], error))]
            # The method refused one of them, as too small perhaps, so take them one by one.
            return [
                self._verdicts([name], [own], workspace)[0] for name, own in zip(names, parts, strict=True)
            ]
        voted = iter(Tiled(sources, np.array([len(own) for _, own in readable])).vote(scores).tolist())
        return [
            Verdict(name, error=own) if isinstance(own, str) else self._verdict(name, next(voted))
            for name, own in zip(names, parts, strict=True)
        ]

    def _verdict(self, name: str, row: list[float]) -> Verdict:
        scores = dict(zip(self.classes, row, strict=True))
        label = max(scores, key=scores.__getitem__)
        return Verdict(name, label, scores[label], scores)


def _named(name: str, error: BaseException) -> str:
    return reason if name in (reason := cause(error)) else f"{name}: {reason}"


def _expanded(photos: Iterable[Photo]) -> Iterator[Photo]:
    """A folder without images stays, to be reported as a photo that cannot be read."""
    for photo in photos:
        if isinstance(photo, str | Path) and Path(photo).is_dir() and (files := image_files(str(photo))):
            yield from files
        else:
            yield photo


def _bits_if_readable(file: Path) -> int:
    try:
        return bits_of(file, read_file(file))
    except TexbenchError:
        return 0
