"""Which copy of a data set a record comes from, and which one is on this machine."""

from lmvlib.datasets import data_digest, has_data

# `make data` fetches the originals. The tests may have smaller, grey JPEG copies.
ORIGINALS = {
    "eth80": "5943eebb199b3be5",
    "eth80_more": "5943eebb199b3be5+644cfed774fed81e",
    "voc2005": "ceda69e7ac0b7062",
}
RE_ENCODED = {
    "eth80": "2a398d06cd2bc35e",
    "eth80_more": "2a398d06cd2bc35e+3e6a15bb20f1d26a",
    "voc2005": "1972835af130fbfa",
}


def folders(data: str) -> list[str]:
    """The sets that the setting `data` names: "scenes_more" extends "scenes"."""
    return sorted({data.removesuffix("_more"), data})


def digest_here(data: str | None) -> str | None:
    """The digest of this machine's copy, or None if it has none."""
    if data is None or not has_data(*folders(data)):
        return None
    return "+".join(map(data_digest, folders(data)))


def may_stand_for(data: str | None, recorded: str | None, here: str | None) -> bool:
    """False if this machine has other images than the record, encoding aside."""
    both = {ORIGINALS.get(data or ""), RE_ENCODED.get(data or "")}
    return here in (None, recorded) or {recorded, here} == both
