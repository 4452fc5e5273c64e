"""Reading what `cirplant mcp` answers."""

import json


def answer_of(result):
    assert result.structuredContent is None  # Some clients would drop the thumbnails.
    return json.loads(result.content[0].text)
