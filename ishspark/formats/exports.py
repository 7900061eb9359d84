"""Items back out, for a delivery system or a reviewer."""

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.storage import filesystem

EXPORT_FORMATS = {
    "xlsx": "items.xlsx",
    "qti": "items.qti.zip",
    "moodle": "items.moodle.xml",
    "html": "items.html",
}
"""Each format, with the name of its file."""

MAX_EXPORTED_ITEMS = 1_000_000


def check_export(format: str, count: int = 0) -> None:
    """Refuse an unknown format, or more items than one file should hold."""
    if format not in EXPORT_FORMATS:
        raise InputError(f"--format must be one of {', '.join(EXPORT_FORMATS)}")
    if count > MAX_EXPORTED_ITEMS:
        raise InputError(
            f"--format {format} takes at most {MAX_EXPORTED_ITEMS:,} items, not {count:,}"
        )


def export_items(items: pa.Table, format: str, folder: str) -> dict[str, list[str]]:
    """Write a table of items into a folder. Returns each kind of loss, with the ids that it hit.

    The table needs `id` and `stem`. Its `key` holds option letters.
    """
    from ishspark.formats.writers import documents, workbook

    check_export(format, len(items))
    write = workbook.write if format == "xlsx" else getattr(documents, format)
    content, losses = write(items)
    filesystem.write_bytes(filesystem.join(folder, EXPORT_FORMATS[format]), content)
    return {cause: ids for cause, ids in losses.items() if ids}
