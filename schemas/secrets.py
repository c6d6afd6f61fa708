"""Keep the passwords of database URLs out of everything that is shown or stored."""

import re

MASK = "***"
VARIABLE = re.compile(r"\$\{(\w+)\}")
# Greedy up to the last @, since people paste passwords without escaping them. A port before "/db?user=a@b" is none.
URL_PASSWORD = re.compile(r"(://[^:/\s]*:)(?!\d+/[^@]*\?[^@]*=)(.+)(@)")
QUERY_PASSWORD = re.compile(r"((?:password|passwd|pwd|secret|token)(?:=|%3D))(.+?)(&|;|%3B|$)", re.IGNORECASE)


def is_url(source: str) -> bool:
    return "://" in source


def hide_password(source: str) -> str:
    """The source with its password masked. A `${VAR}` in its place is no secret, and stays."""

    def mask(match: re.Match[str]) -> str:
        return match[0] if VARIABLE.fullmatch(match[2]) else f"{match[1]}{MASK}{match[3]}"

    return QUERY_PASSWORD.sub(mask, URL_PASSWORD.sub(mask, source)) if is_url(source) else source
