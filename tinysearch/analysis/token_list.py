"""The tokens that the steps of a token stream put out."""

from tinysearch.native import Buffer, Struct, cast, extend, inline, size_of, u16, u32

PART = 0


class Token(Struct):
    """Some bytes of the text. A PART takes the next position.

    Any other is stacked on the last position taken, and adds nothing to the text's length. It stands for
    the last `span` positions together, as `wifi` does for the two of Wi-Fi.
    """

    start: u32
    end: u32
    span: u16
    linked: u16  # Whether it belongs to the same word as the token before.


@inline
def emit(tokens: Buffer, start: int, end: int, span: int, linked: bool) -> None:
    token = cast(Token, extend(tokens, size_of(Token)))[0]
    token.start, token.end, token.span, token.linked = start, end, span, linked
