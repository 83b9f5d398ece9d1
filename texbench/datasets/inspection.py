"""Read every image once before the long work, so that a bad file stops a run at its start."""

import hashlib
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import or_
from pathlib import Path

import numpy as np

from texbench.datasets.model import Dataset, Facts, Inspected, Row, contents_digest
from texbench.errors import TexbenchError, raise_problems
from texbench.fingerprint import fingerprint
from texbench.hashing import DIGEST_LENGTH, digest
from texbench.images.levels import white_level_for
from texbench.images.reading import Picture, decode_mask, decode_picture, read_file
from texbench.sample import Sample, Source
from texbench.tiling import USUAL_TILING
from texbench.workspace import Workspace

# Small images stay in memory up to this total, and the rest are read again when needed.
KEPT_PIXEL_BYTES = 384 << 20
LARGEST_KEPT_PIXELS = 1 << 20

_PACKED_FACTS = struct.Struct(f"<{DIGEST_LENGTH}sIII?")


def map_collecting_problems[Item, Output](
    function: Callable[[Item], Output], items: Sequence[Item], label: str, workspace: Workspace
) -> list[Output]:
    """Apply a function to every item, then report all the ``TexbenchError``s together."""
    outputs, problems = _attempt_all(function, items, label, workspace)
    raise_file_problems(problems)
    return outputs


def inspect_rows(
    rows: Sequence[Row], workspace: Workspace, *, keep: bool = True
) -> tuple[dict[str, Inspected], list[str]]:
    """What each readable row holds, by id, and what is wrong with the others.

    Bytes that this reader has decoded before are known to the cache, and are not decoded again.
    """
    table = digest("image facts", fingerprint(Path(__file__))) if workspace.cache.enabled else None
    known = dict(workspace.cache.get_rows(table))
    learned: dict[str, Facts] = {}
    room = KEPT_PIXEL_BYTES if keep else 0

    def inspect(row: Row) -> tuple[str, Inspected]:
        nonlocal room
        stamp = _stamp(row)
        contents = [read_file(file) for file in row.files]
        files = [bytes_digest(content) for content in contents]
        item = digest(files, row.conditions) if row.views else "+".join(files)
        if item in known:
            key, *rest = _PACKED_FACTS.unpack(known[item].data)
            return row.id, Inspected(files, stamp, Facts(key.decode(), *rest))
        pictures = list(map(decode_picture, row.images, contents, strict=False))
        mask = decode_mask(row.mask, contents[-1]) if row.mask else None
        bits = reduce(or_, (picture.bits for picture in pictures))
        sample = _sample_at(row, pictures, mask, white_level_for([bits]))
        colour = any(picture.pixels.ndim == 3 for picture in pictures)
        facts = learned[item] = Facts(sample.digest(), *sample.shape, bits, colour)
        if keep:
            USUAL_TILING.cut_ahead(Source(row.id, lambda: sample, facts.key))
        if facts.height * facts.width > LARGEST_KEPT_PIXELS or sample.nbytes > room:
            return row.id, Inspected(files, stamp, facts)
        room -= sample.nbytes
        # A deep picture waits for the dataset's white level.
        kept = partial(_sample_at, row, pictures, mask) if bits else partial(_as_it_is, sample)
        return row.id, Inspected(files, stamp, facts, kept)

    with workspace.stage("read"):
        inspected, problems = _attempt_all(inspect, rows, "Reading images", workspace)
        packed = [_PACKED_FACTS.pack(key.encode(), *rest) for key, *rest in learned.values()]
        workspace.cache.put_rows(table, list(learned), [np.frombuffer(row, np.uint8) for row in packed])
    return dict(inspected), problems


def inspect_dataset(dataset: Dataset, workspace: Workspace) -> Mapping[str, Inspected]:
    """What each row holds, known to be readable and to be what was built or opened."""
    earlier = dataset.inspected
    if earlier and all(row.id in earlier and earlier[row.id].stamp == _stamp(row) for row in dataset.rows):
        inspected = earlier
    else:
        inspected, problems = inspect_rows(dataset.rows, workspace)
        raise_file_problems(problems)
    if contents_digest(dataset.rows, [inspected[row.id].files for row in dataset.rows]) != dataset.contents:
        since = f"built.\nBuild it again: {dataset.command}" if dataset.command else "opened. Load it again."
        raise TexbenchError(
            f"The images or the manifest of '{dataset.name}' have changed since it was {since}"
        )
    return inspected


def open_sources(dataset: Dataset, workspace: Workspace) -> list[Source]:
    """A source for each row, with its key and its size."""
    inspected, white = inspect_dataset(dataset, workspace), dataset.white_level
    sources = []
    for row in dataset.rows:
        _, _, facts, kept = inspected[row.id]
        load = partial(kept or row.load, white)
        sources.append(Source(row.id, load, facts.key_at(white), known_shape=(facts.height, facts.width)))
    return sources


def bytes_digest(content: bytes) -> str:
    """What ``file_digest`` gives for a file with these bytes."""
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def _sample_at(
    row: Row, pictures: Sequence[Picture], mask: np.ndarray | None, white_level: int | None
) -> Sample:
    return row.sample([picture.at(white_level) for picture in pictures], mask)


def _as_it_is(sample: Sample, _white_level: int | None) -> Sample:
    return sample


def _stamp(row: Row) -> list[tuple[int, int]] | None:
    try:
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, row.files)]
    except OSError, ValueError:
        return None


def _attempt_all[Item, Output](
    function: Callable[[Item], Output], items: Sequence[Item], label: str, workspace: Workspace
) -> tuple[list[Output], list[str]]:
    problems = set()

    def attempt(item: Item) -> list[Output]:
        try:
            return [function(item)]
        except TexbenchError as error:
            problems.add(str(error))
            return []

    return [output for outputs in workspace.map(attempt, items, label) for output in outputs], sorted(
        problems
    )


def raise_file_problems(problems: Sequence[str]) -> None:
    count = "1 file" if len(problems) == 1 else f"{len(problems)} files"
    raise_problems(f"{count} cannot be used. Mend or replace:", problems)
