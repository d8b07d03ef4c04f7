"""Clang's names for the chip's types, as a kernel spells them."""

_TYPE_NAMES = {
    "__attribute__((address_space(1)))": "__gm__",
    "__attribute__((address_space(2)))": "__ubuf__",
    "address space '1'": "__gm__",
    "address space '2'": "__ubuf__",
    "_Float16": "half",
    "__bf16": "bfloat16_t",
}


def types_in_cpp(text: str) -> str:
    for clangs, users in _TYPE_NAMES.items():
        text = text.replace(clangs, users)
    return text
