"""The words around a name that leave its bearer out, in each language that the reader knows.

The reader is not asked, since it sometimes removes a name that it should not, as in "Odileと花".
"""

import re


def _any_of(phrases: str) -> str:
    """The longest first, so that "get rid of" is not read as "of"."""
    listed = sorted((each.strip() for each in re.split(r"[|\n]", phrases)), key=len, reverse=True)
    return "|".join(re.escape(each).replace("'", "['’]?") for each in listed if each)


_BEFORE = _any_of("""
    no|not|without|with no|w/o|w/out|minus|sans|neither|except|except for|apart from|other than
    instead of|rather than|in place of|anyone but|anybody but|everyone but|everybody but
    anything but|clear of|empty of|devoid of|there are no
    remove|removing|lose|drop|ditch|delete|erase|exclude|excluding|omit|hide|skip|eliminate|avoid
    get rid of|take away|take out|leave out|cut out|no more|no longer|free of|lacking|never mind
    forget|i don't want|don't want|don't show|do not show|don't include|do not include|not with
    shouldn't have|should not show|there is no|has no|not including|none of|none with
    sin|quita|quitar|elimina|eliminar|borra|saca|no quiero|que no haya|no hay|nada de|excepto|salvo
    menos|fuera|en vez de|en lugar de
    sem|tira|tire|tirar|remova|remover|retire|apague|não quero|exceto|não tem|em vez de|em vez da
    em vez do|no lugar de|no lugar da|no lugar do|ao invés de
    pas|pas de|enlève|enlever|enlevez|retirer|supprime|supprimer|sauf|je ne veux pas de
    je ne veux pas|il n'y a pas de|au lieu de|à la place de|plutôt que
    senza|togli|rimuovi|niente|non voglio|tranne|eccetto|invece di|al posto di
    ohne|kein|keine|keinen|nicht|entferne|lösche|weg mit|bitte kein|ich will keinen|außer|statt
    anstatt|anstelle von
""")
_ELIDED = _any_of("pas d'|au lieu d'|à la place d'|plutôt qu'")
_BEFORE_UNSPACED = _any_of("""
    没有|沒有|不要|不要有|去掉|去除|删除|刪除|移除|不带|不含|不包含|不包括|无|没|别有|除了|拿掉|不想要|代替
""")
_SWAP = _any_of("""
    replace|swap|switch|cambia|reemplaza|sustituye|troque|troca|substitua|remplace|remplacer
    sostituisci|ersetze|tausche
""")
_FOR = _any_of("with|for|by|por|par|con|durch|gegen")
_AFTER = _any_of("""
    gone|is gone|are gone|has gone|removed|is removed|missing|taken away|left out
    out of the picture|out of shot|disappears|weg|entfernen|weglassen|raus|soll weg|löschen
""")
_AFTER_UNSPACED = _any_of("""
    去掉|删掉|拿走|移除|删除|除外|换成|改成|換成
    なし|なしで|なしの|無し|無しで|抜き|抜きで|以外|がいない|はいない|のいない|いない|がない|はない|のない
    を消して|を消す|を除く|を除いて|を削除|を削除して|を取り除いて|はいらない|は不要|が写っていない|を外して
    のいない写真|がいない写真|の代わりに|ではなく|じゃなくて
""")
_BUT = _any_of("but|pero|mas|mais|ma|aber")
_ARTICLE = "(?:a|o|la|die|den) "  # As in "quita a Marta" and "sem o Tom".
_JOINT = _any_of("and|or|nor|y|o|ni|e|ou|nem|et|né|und|oder|noch")

# Each of these ends where a name begins.
LEAVES_OUT = re.compile(
    rf"(?:\b(?:(?:{_BUT}) )?(?:(?:{_BEFORE}) (?:{_ARTICLE})?|{_ELIDED})"
    rf"|(?:{_BEFORE_UNSPACED}) ?|(?<!\S)-)$",
    re.I,
)
JOINS = re.compile(rf"(?:,? (?:{_JOINT}) (?:{_ARTICLE})?|,? ?[&+和或と] ?| ?、 ?)$", re.I)
# What may stand before names, and what must then follow them.
AROUND = [
    (re.compile(rf"\b(?:{_SWAP}) (?:a )?$", re.I), re.compile(rf" (?:{_FOR})\b", re.I)),
    (
        re.compile(r"\b(?:take|leave|cut) $", re.I),
        re.compile(r" (?:out|away)(?: of (?:it|the picture))?(?=$|[,;.!])", re.I),
    ),
    (
        re.compile("把?$"),
        re.compile(
            rf" (?:{_AFTER})(?=$|[,;.!])|(?:さん|ちゃん|くん)? ?(?:{_AFTER_UNSPACED})", re.I
        ),
    ),
]
