"""Users' names and labels, as text in other languages."""

import re


def c_string(text: str) -> str:
    """A C literal of the text's UTF-8 bytes."""
    # Octal escapes end after three digits, unlike hexadecimal ones. No `?` means no trigraph.
    escaped = re.sub(
        rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], text.encode(errors="replace")
    )
    return f'"{escaped.decode()}"'


def markdown(text: str) -> str:
    """Text that stays in one cell of a table, and starts no markup, link or HTML."""
    marked = re.sub(r"[\\`*_\[\]<>&|~$:@!#]", r"\\\g<0>", text)
    return "".join(each if each.isprintable() else f"&#{ord(each)};" for each in marked)
