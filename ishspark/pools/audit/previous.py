"""The earlier audit that `--previous` names, and the comparison with it."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ishspark.errors import InputError
from ishspark.job.job import Job
from ishspark.pools.audit import changes
from ishspark.pools.audit.pool import MEASURES
from ishspark.pools.audit.spread import Spread
from ishspark.pools.audit.tables import VERDICTS, Baseline
from ishspark.pools.settings import AuditSettings
from ishspark.pools.summary import name_some, say_by_model
from ishspark.similarity.space import saved as saved_space
from ishspark.similarity.space.space import Space
from ishspark.storage import filesystem, saved_tables
from ishspark.storage.output import read_manifest

SHAPING = (
    "sample",
    "seed",
    "exact_items",
    "isomorph_ish",
    "isomorph_csi",
    "isomorph_sd",
    "family_csi",
)
"""The settings that move figures or verdicts although no item has changed."""


@dataclass(frozen=True)
class PreviousAudit:
    folder: str
    manifest: dict[str, Any]

    @classmethod
    def open(cls, job: Job, folder: str) -> "PreviousAudit":
        manifest = read_manifest(folder)
        if manifest["job"] != "audit":
            raise InputError(f"--previous {folder}: is a result of {manifest['job']}, not of audit")
        job.reader.depend_on(
            filesystem.list_files(filesystem.join(folder, filesystem.MANIFEST)), "previous"
        )
        return cls(folder, manifest)

    @property
    def space_folder(self) -> str | None:
        return self.folder if saved_space.has_space(self.folder) else None

    @property
    def baseline(self) -> tuple[str, Baseline]:
        """Where its unrelated items came from, and how alike they were."""
        facts = self.manifest["counts"]["baseline"]
        return facts["origin"], {measure: Spread(**facts[measure]) for measure in MEASURES}

    def check_space(self, space: Space | None) -> None:
        earlier = self.manifest["space"]
        if space is None:
            raise InputError(
                f"--previous {self.folder}: was written with --no-text, so it does not hold its "
                "space. Give the same --space or --bank as then"
            )
        counts_stems = earlier["settings"]["csi_counts"]
        if (space.fingerprint, space.settings.csi_counts) != (earlier["fingerprint"], counts_stems):
            raise InputError(
                f"--previous {self.folder}: was made in another space, so its figures cannot be "
                "compared. Leave out --space and the space's settings, or audit both pools again"
            )

    def compare(self, job: Job, models: pa.Table, settings: AuditSettings) -> None:
        earlier = settings.model_dump() | self.manifest["settings"]
        if differing := [name for name in SHAPING if earlier[name] != getattr(settings, name)]:
            job.warn(
                f"the earlier audit had another {', '.join(differing)}, which moves figures too"
            )
        before, labels = saved_tables.read(self._table("models")), changes.LABELS
        with job.timed("compare"):
            items = changes.item_changes(
                job.engine, self._table("fingerprints"), job.writer.table("fingerprints")
            )
        order, schema = ["model", "change", "id", "previous_id"], changes.ITEM_CHANGES
        count = job.write_table("item_changes", items, schema, sort=order, labels=labels)
        moved = changes.model_changes(
            before, models, job.writer.table("item_changes"), settings.drift
        )
        job.write_table("changes", moved, sort=["model"], labels=labels)
        rows = [row for row in moved.to_pylist() if row["change"] != changes.UNCHANGED]
        job.count(previous=self.folder, models_changed=len(rows), items_changed=count)
        job.say(f"Since {self.folder}: {f'{len(rows):,} model(s) differ' if rows else 'no change'}")
        say_by_model(job, [f"{row['model']}: {_describe(row)}" for row in rows], "changes")
        drifted = [row["model"] for row in rows if row["drifted"]]
        if drifted and "drift" in settings.fail_on:
            cause = f"a verdict flipped or a mean moved by more than {settings.drift:g}"
            job.fail_gate(f"drift in {name_some(drifted)}: {cause}")

    def _table(self, name: str) -> str:
        table = saved_tables.table_in(self.folder, name)
        if not saved_tables.part_files(table):
            raise InputError(f"--previous {self.folder}: its table {name} is missing")
        return table


def _describe(row: dict[str, Any]) -> str:
    kinds = (changes.ADDED, changes.REMOVED, changes.CHANGED)
    items = ", ".join(f"{row[f'items_{kind}']:,} {kind}" for kind in kinds if row[f"items_{kind}"])
    facts = [f"model {row['change']}"] if row["change"] != changes.CHANGED else []
    facts += [f"items: {items}"] if items else []
    facts += [
        f"mean {measure.upper()} {shift:+.3f}"
        for measure in ("ish", "csi")
        if (shift := row[f"{measure}_mean_shift"]) is not None
    ]
    facts += [
        f"{verdict} was {row[f'previous_{verdict}'] or 'none'}, is {row[verdict] or 'none'}"
        for verdict in VERDICTS
        if row["flipped"] and row[verdict] != row[f"previous_{verdict}"]
    ]
    return "; ".join(facts)
