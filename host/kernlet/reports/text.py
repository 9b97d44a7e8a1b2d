"""Names come from users' files, and must stay text wherever they are shown."""


def printable(text: str) -> str:
    """With escapes in place of control characters, which a terminal would obey and XML forbids."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)
