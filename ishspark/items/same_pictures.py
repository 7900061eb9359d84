"""Items that show the same picture, at any size."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ishspark.job.job import Job
from ishspark.job.reader import Input


def list_same_pictures(job: Job, *banks: Input) -> None:
    """Writes the table `same_pictures`, if there are any."""
    pictures = job.reader.pictures
    tables = [bank.read().select(["id", "media"]) for bank in banks if bank.is_loaded]
    if not any(len(pc.list_flatten(table["media"])) for table in tables):
        return
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    from ishspark.report.images import alike_pairs

    media = (items := pa.concat_tables(tables))["media"].combine_chunks()
    ids = items["id"].take(pc.list_parent_indices(media))
    names = media.flatten().dictionary_encode()
    distinct = names.dictionary.to_pylist()
    pairs = list(alike_pairs(pictures.get(name) or b"" for name in distinct))
    ends = np.array(pairs, int).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(len(distinct),) * 2)
    groups = connected_components(links, directed=False)[1][names.indices.to_numpy()]
    uses = pa.table({"group": groups, "id": ids, "picture": media.flatten()})
    counts = uses.group_by("group").aggregate([("id", "count_distinct")])
    shared = counts["group"].filter(pc.greater(counts["id_count_distinct"], 1))
    if len(found := uses.filter(pc.is_in(uses["group"], shared))):
        job.write_table("same_pictures", found, sort=["group", "id"])
        job.say(
            f"Items that show the same picture as another: {len(found['id'].unique()):,}, "
            "listed in same_pictures.csv"
        )
