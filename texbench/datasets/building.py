"""Run a builder, and put what it made in place only once all of it is done."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from texbench.datasets import store
from texbench.datasets.inspection import (
    bytes_digest,
    inspect_rows,
    map_collecting_problems,
    raise_file_problems,
)
from texbench.datasets.manifest import manifest_text
from texbench.datasets.model import Dataset, Protocol, Row, contents_digest, is_unbalanced
from texbench.errors import TexbenchError, raise_problems, unknown_name
from texbench.home import home
from texbench.images.levels import white_level_for
from texbench.images.reading import bits_of, read_file
from texbench.specs import DatasetSpec
from texbench.workspace import Workspace


@dataclass(frozen=True)
class Draft:
    """A dataset as its builder hands it over. The first protocol is the default.

    ``identity`` is by default the hash of the rows and their files' bytes. A builder that writes its own
    images hashes their sources instead, since encoders differ between machines. ``users_own`` data has its
    classes weighted, if they are unbalanced.
    """

    name: str
    rows: Sequence[Row]
    protocols: Mapping[str, Protocol]
    identity: str = ""
    title: str = ""
    tags: Sequence[str] = ()
    notes: Sequence[str] = ()
    users_own: bool = False


class BuildSite:
    """What a builder works with. ``asked_for`` is the builder's name, or that of one of its datasets."""

    def __init__(self, staging: Path, workspace: Workspace, asked_for: str = "") -> None:
        self.asked_for = asked_for
        self._checked: dict[tuple[Path, ...], tuple[list[str], int]] = {}
        self._staging = staging
        self._workspace = workspace

    def folder(self, name: str) -> Path:
        """A folder to write images in. Those that a draft's rows name move into its dataset."""
        folder = self._staging / name
        folder.mkdir(exist_ok=True)
        return folder

    @property
    def downloads(self) -> Path:
        """The folder that keeps downloaded archives from one build to the next."""
        folder = home() / "downloads"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def task(self, label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        """Show the progress of other work than ``map``'s: call what this yields with each amount done."""
        return self._workspace.progress.task(label, total)

    def map[Item, Output](
        self, function: Callable[[Item], Output], items: Iterable[Item], label: str = ""
    ) -> list[Output]:
        """Apply a function to each item in parallel. Every ``TexbenchError`` is reported, in one list."""
        return map_collecting_problems(function, list(items), label or "Building", self._workspace)

    def check_images(self, rows: Sequence[Row], problems: Sequence[str] = ()) -> list[str]:
        """Decode every image and mask, and list all that cannot be read after the builder's ``problems``.

        Returns a key for each row. Identical images have the same.
        """
        numbered = [replace(row, id=str(number)) for number, row in enumerate(rows)]
        readable, unreadable = inspect_rows(numbered, self._workspace, keep=False)
        raise_file_problems([*problems, *unreadable])
        inspected = list(readable.values())
        for row, seen in zip(rows, inspected, strict=True):
            self._checked[tuple(row.files)] = seen.files, seen.facts.bits
        return [seen.facts.key for seen in inspected]

    def say(self, message: str) -> None:
        self._workspace.progress.say(message)

    def _digests_and_bits(self, row: Row) -> tuple[list[str], int]:
        if checked := self._checked.get(tuple(row.files)):
            return checked
        contents = [read_file(file) for file in row.files]
        return [bytes_digest(content) for content in contents], reduce(
            or_, map(bits_of, row.images, contents, strict=False)
        )


def run_builder(
    spec: DatasetSpec,
    options: Mapping[str, Any],
    out: Path | None,
    name: str | None,
    workspace: Workspace,
    asked_for: str = "",
) -> list[Dataset]:
    """Build into the home folder, or into ``out``. ``name`` renames a builder's only dataset."""
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise TexbenchError(f"'{name}' cannot name a dataset. Use letters, digits, '.', '-' and '_'.")
    arguments = _arguments(spec, options)
    parent = out.expanduser().absolute() if out else home() / "datasets"
    parent.mkdir(parents=True, exist_ok=True)
    # After Ctrl-C, a thread may still write a file while the folder is removed.
    with TemporaryDirectory(prefix=".building-", dir=parent, ignore_cleanup_errors=True) as temporary:
        site = BuildSite(Path(temporary), workspace, asked_for or spec.name)
        drafts = list(spec.load()(site, **arguments))
        if name and len(drafts) > 1:
            raise TexbenchError(f"--name names one dataset, and this build makes {len(drafts)}. Use --out.")
        finished = []
        for draft in drafts:
            folder = parent if out and len(drafts) == 1 else parent / (name or draft.name)
            metadata, manifest, staged = _finish(replace(draft, name=name or draft.name), spec, site, folder)
            store.check_replaceable(folder, metadata)
            finished.append((folder, metadata, manifest, staged))
        for parts in finished:
            store.install(*parts)
    return [store.read_built(folder) for folder, *_ in finished]


def _arguments(spec: DatasetSpec, options: Mapping[str, Any]) -> dict[str, Any]:
    known = {option.name: option for option in spec.options}
    for name in options.keys() - known.keys():
        raise unknown_name("build option", name, known)
    arguments = {name: options.get(name, option.default) for name, option in known.items()}
    for name, value in arguments.items():
        if known[name].type is Path and value is not None:
            arguments[name] = Path(value).expanduser().resolve()
    return arguments


def _finish(
    draft: Draft, spec: DatasetSpec, site: BuildSite, folder: Path
) -> tuple[store.Metadata, str, dict[str, Path]]:
    """A draft's description, its manifest, and the staged files to move, by their new names."""
    # The manifest's reader drops the spaces around a cell.
    trimmed = [replace(row, label=row.label.strip(), group=row.group.strip()) for row in draft.rows]
    draft = replace(draft, rows=trimmed)
    _check(draft)
    read = site.map(site._digests_and_bits, draft.rows, "Hashing")
    contents = contents_digest(draft.rows, [files for files, _ in read])
    staged: dict[str, Path] = {}
    staging = site._staging.parts

    def settled(file: Path) -> Path:
        # Path.relative_to would take longer than writing a small file does.
        if file.parts[: len(staging)] != staging:
            return file.absolute()
        inside = Path(f"images-{contents[:8]}", *file.parts[len(staging) :])
        staged[inside.as_posix()] = file
        return inside

    def moved(row: Row) -> Row:
        views = tuple(view._replace(path=settled(view.path)) for view in row.views)
        return replace(row, path=settled(row.path), mask=row.mask and settled(row.mask), views=views)

    rows = [moved(row) for row in draft.rows]
    metadata = store.Metadata(
        name=draft.name,
        title=draft.title or spec.summary,
        identity=draft.identity or contents,
        contents=contents,
        tags=list(draft.tags),
        notes=list(draft.notes),
        command=spec.command,
        images=len(rows),
        white_level=white_level_for(bits for _, bits in read),
        weighted=draft.users_own and is_unbalanced(rows),
        protocols=dict(draft.protocols),
        written=[*staged, *store.still_used(folder, draft.rows)],
    )
    return metadata, manifest_text(rows), staged


def _check(draft: Draft) -> None:
    counts = Counter(row.id for row in draft.rows)
    problems = [f"the id {sample_id} is used {n} times" for sample_id, n in counts.items() if n > 1]
    problems += [f"the id '{text}' has spaces around it" for text in counts if text != text.strip()]
    for name, protocol in draft.protocols.items():
        for fold in protocol.folds:
            if unknown := {*fold.train, *fold.test} - counts.keys():
                problems.append(f"protocol {name}, fold {fold.name}: no row has the id {min(unknown)}")
            if both := set(fold.train) & set(fold.test):
                problems.append(f"protocol {name}, fold {fold.name}: {min(both)} is on both sides")
    if not draft.protocols:
        problems.append("it has no protocol")
    raise_problems(f"The builder made a faulty dataset '{draft.name}':", problems)
