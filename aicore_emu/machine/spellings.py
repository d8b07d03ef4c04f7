"""pyasc's keywords, where they differ from the fields of the forms."""

from collections.abc import Container, Iterable

KEYWORDS = {
    "repeat_time": "repeat_times",
    "repeat": "repeat_times",
    "repeat_params": "params",
    "intri_params": "params",
    "data_copy_params": "params",
    "data_copy_pad_params": "pad_params",
    "src0": "src",
    "offset": "index",
    "temp_buffer": "shared_tmp_buffer",
    "mask_high": "high",
    "mask_low": "low",
    "src_user_pos": "src",
    "dst_user_pos": "dst",
}


def by_field(keywords: Iterable[str], fields: Container[str]) -> dict[str, str]:
    """Each keyword under the field that it names. Raises TypeError where two name one."""
    named: dict[str, str] = {}
    for keyword in keywords:
        field = keyword if keyword in fields else KEYWORDS.get(keyword, keyword)
        if named.setdefault(field, keyword) != keyword:
            raise TypeError(f"{named[field]} and {keyword} are one argument")
    return named
