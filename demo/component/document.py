"""The Search page as one HTML document that loads nothing, for the component's frame.

Gradio can serve files, but only at addresses that show where they are on the server's disk. So the
stylesheets go inline, and each module becomes a data: URL in an import map.
"""

import json
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from os.path import normpath
from pathlib import Path

from ..web.static_files import UI

GUEST = UI / "guest"
_ENTRY = GUEST / "guest.js"
# The one module that differs between the two homes.
_REPLACED_MODULES = {UI / "search/host/home.js": GUEST / "home.js"}

_IMPORT = re.compile(r'^((?:import|export)\s(?:[^;"]*?\sfrom\s)?)"(\.[^"]+)";', re.MULTILINE)
_STYLESHEET = re.compile(r'<link rel="stylesheet" href="ui/([^"]+)">')
_SCRIPT_OR_ICON = re.compile(r'<script [^>]*></script>|<link rel="icon"[^>]*>')
_SVG_SOURCE = re.compile(r'src="ui/([^"]+\.svg)"')


@cache
def guest_document() -> str:
    html = _read(UI / "search/search.html")
    html = _SCRIPT_OR_ICON.sub("", html)
    html = _SVG_SOURCE.sub(_inline_svg, html)
    html = _STYLESHEET.sub(lambda link: _style_element(UI / link[1]), html)

    import_map = json.dumps({"imports": _module_urls()})
    start = f'import "{_name_of(_ENTRY)}";'
    end_of_head = [
        _style_element(GUEST / "guest.css"),
        _security_policy([import_map, start]),
        f'<script type="importmap">{import_map}</script>',
        f'<script type="module">{start}</script>',
        "</head>",
    ]
    return html.replace("</head>", "\n".join(end_of_head), 1)


def _module_urls() -> dict[str, str]:
    """Every module that the entry leads to, by name. A data: URL can import only by name."""
    urls: dict[str, str] = {}
    waiting = [_ENTRY]
    while waiting:
        module = waiting.pop()
        if _name_of(module) in urls:
            continue
        source = _read(module)
        for statement in list(_IMPORT.finditer(source)):
            imported = _resolve(module, statement[2])
            source = source.replace(statement[0], f'{statement[1]}"{_name_of(imported)}";')
            waiting.append(imported)
        source += f"\n//# sourceURL={_name_of(module)}"  # Its name in a browser's error messages.
        urls[_name_of(module)] = _data_url("text/javascript", source)
    return urls


def _resolve(importer: Path, relative_name: str) -> Path:
    module = Path(normpath(importer.parent / relative_name))
    return _REPLACED_MODULES.get(module, module)


def _name_of(module: Path) -> str:
    return f"cirplant/{module.relative_to(UI).as_posix()}"


def _security_policy(inline_scripts: list[str]) -> str:
    """The frame shares its host's origin, so it may run no other inline script and call nobody."""
    digests = [b64encode(sha256(script.encode()).digest()).decode() for script in inline_scripts]
    hashes = " ".join(f"'sha256-{digest}'" for digest in digests)
    policy = (
        f"default-src 'none'; script-src data: 'unsafe-eval' {hashes}; img-src blob: data:; "
        "style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'"
    )
    return f'<meta http-equiv="content-security-policy" content="{policy}">'


def _style_element(stylesheet: Path) -> str:
    return f"<style>{_read(stylesheet)}</style>"


def _inline_svg(attribute: re.Match[str]) -> str:
    url = _data_url("image/svg+xml", _read(UI / attribute[1]))
    return f'src="{url}"'


def _data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};charset=utf-8;base64,{b64encode(text.encode()).decode()}"


def _read(path: Path) -> str:
    return path.read_text("utf-8")
