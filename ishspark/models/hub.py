"""Where a model's files are, what they declare, and which extra runs them."""

import json
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ishspark.errors import InputError
from ishspark.text.versions import DEFAULT_ENCODER

REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
"""What we ship was fitted to these very files."""
PROMPTS = "config_sentence_transformers.json"
_MODULES = {
    "neural": ["onnxruntime", "tokenizers", "huggingface_hub"],
    "transformers": ["sentence_transformers"],
}
_E5 = re.compile(r"\be5-(small|base|large)(?!.*instruct)")
_E5_PREFIXES = {"": "query: ", "query": "query: ", "document": "passage: "}
"""E5 is trained with these, but only its model card says so."""


def prefixes(name: str, settings: Mapping[str, Any]) -> dict[str, str]:
    prompts = settings.get("prompts") or {}
    declared = {
        "": prompts.get(settings.get("default_prompt_name")),
        "query": prompts.get("query"),
        "document": prompts.get("document") or prompts.get("passage"),
    }
    given = {role: prefix for role, prefix in declared.items() if prefix}
    return given or (_E5_PREFIXES if _E5.search(Path(name).name.lower()) else {})


def prefix_file(by_role: Mapping[str, str]) -> dict[str, bytes]:
    prompts = {"default": ""} | {role or "default": prefix for role, prefix in by_role.items()}
    return {PROMPTS: json.dumps({"prompts": prompts, "default_prompt_name": "default"}).encode()}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str) -> None:
    if not has_extra(extra):
        raise InputError(
            f'the encoder needs the {extra} extra: in the checkout, run pip install ".[{extra}]"'
        )


def find(name: str, file: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils import EntryNotFoundError

    # Only the first use may touch the network. The cache also knows which files a model lacks.
    revision = REVISIONS.get(name)
    if (cached := try_to_load_from_cache(name, file, revision=revision)) is not None:
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except EntryNotFoundError:
        return None
