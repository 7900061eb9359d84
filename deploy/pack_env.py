"""Pack ishspark and what it needs from this Python environment, for `spark-submit --archives`.

    python deploy/pack_env.py environment.tar.gz [--encoder [NAME]]

Run it on the cluster's kind of machine. Executors need Python of the same minor version and
nothing else; PySpark comes from the cluster's own Spark.
"""

import argparse
import io
import shlex
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from importlib import metadata
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import ishspark
from ishspark.errors import InputError
from ishspark.models.encoder import Encoder
from ishspark.scoring.summaries.wordnet import install_wordnet
from ishspark.text.versions import DEFAULT_ENCODER

FROM_THE_CLUSTER = {"pyspark", "py4j"}

# -S keeps the machine's own packages out, so that a job runs on what was packed alone.
LAUNCHER = """#!/bin/sh
home=$(cd "$(dirname "$0")/.." && pwd)
python={interpreter}
[ -x "$python" ] || python={name}
export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$home/lib" NLTK_DATA="$home/nltk_data"
exec "${{ISHSPARK_PYTHON:-$python}}" -S "$@"
"""


def needed(name: str, extras: set[str], seen: set[str]) -> Iterator[metadata.Distribution]:
    """What a distribution requires, directly or not."""
    for requirement in map(Requirement, metadata.requires(name) or []):
        marker, key = requirement.marker, canonicalize_name(requirement.name)
        applies = not marker or any(marker.evaluate({"extra": extra}) for extra in {"", *extras})
        if applies and key not in seen:
            seen.add(key)
            yield metadata.distribution(key)
            yield from needed(key, requirement.extras, seen)


def add_text(archive: tarfile.TarFile, name: str, content: bytes, mode: int = 0o644) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), mode
    archive.addfile(member, io.BytesIO(content))


def add_libraries(archive: tarfile.TarFile, extras: set[str]) -> None:
    """Their `tests` folders too, since NumPy imports from one."""
    archive.add(Path(ishspark.__file__).parent, "lib/ishspark")
    for distribution in needed("ishspark", extras, set(FROM_THE_CLUSTER)):
        root = Path(str(distribution.locate_file("")))
        files = {Path(file) for file in distribution.files or [] if file.parts[0] != ".."}
        # Without bytecode, each executor would compile every module that it imports.
        files |= {Path(cache_from_source(file)) for file in files if file.suffix == ".py"}
        for file in sorted(files):
            if (root / file).is_file():
                archive.add(root / file, f"lib/{file.as_posix()}")


def add_wordnet(archive: tarfile.TarFile) -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            archive.add(install_wordnet(folder), "nltk_data/corpora/wordnet")
        except InputError as error:
            print(f"Warning: packing without WordNet: {error}", file=sys.stderr)


def pack(target: Path, encoder_name: str | None, level: int) -> None:
    encoder = Encoder.load(encoder_name) if encoder_name else None
    extras = {"ocr"} if find_spec("pytesseract") else set()
    name = "python{}.{}".format(*sys.version_info)
    interpreter = shlex.quote(str(Path(sys.executable).resolve()))
    launcher = LAUNCHER.format(interpreter=interpreter, name=name)
    with tarfile.open(target, "w:gz", dereference=True, compresslevel=level) as archive:
        add_text(archive, "bin/python", launcher.encode(), 0o755)
        add_wordnet(archive)
        add_libraries(archive, extras | ({encoder.extra} if encoder else set()))
        for path, content in encoder.files().items() if encoder else ():
            add_text(archive, f"encoder/{path}", content)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archive", type=Path, help="the .tar.gz file to write")
    parser.add_argument(
        "--encoder", nargs="?", const=DEFAULT_ENCODER, help="add this model and its extra"
    )
    parser.add_argument("--level", type=int, choices=range(10), default=1, help="of compression")
    arguments = parser.parse_args()
    if not arguments.archive.name.endswith((".tar.gz", ".tgz")):
        parser.error("end the name in .tar.gz: from other archives, Spark unpacks no programs")
    try:
        pack(arguments.archive, arguments.encoder, arguments.level)
    except (InputError, OSError) as error:
        arguments.archive.unlink(missing_ok=True)
        parser.error(str(error))
    print(
        f"Packed {arguments.archive.stat().st_size / 2**20:,.0f} MB. Give spark-submit:\n"
        f"  --archives {arguments.archive}#environment "
        "--conf spark.pyspark.python=./environment/bin/python "
        f"--conf spark.pyspark.driver.python={sys.executable}"
    )


if __name__ == "__main__":
    main()
