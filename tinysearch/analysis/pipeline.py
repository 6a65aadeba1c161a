"""An analyzer at work: all that the engine asks of one."""

from collections.abc import Callable

from tinysearch import utf8
from tinysearch.analysis.chain import Forms, chain_of, run
from tinysearch.analysis.languages import language_of
from tinysearch.analysis.memo import Memo
from tinysearch.analysis.plain_words import PlainWords
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.analysis.synonyms import Synonyms
from tinysearch.analysis.tokens import ANY_HEAD, NUMBERS, Tokens, find_tokens, pack_heads
from tinysearch.analysis.words import Token, Word, gather_words, key_of
from tinysearch.analyzer import Analyzer
from tinysearch.deadlines import in_time
from tinysearch.lazy import lazy

STOP_WEIGHT = 0.25

QueryText = str | tuple[str, ...]


class Pipeline:
    """The chain that gives terms, with the stop words and synonyms for queries. Threads may share it."""

    def __init__(self, settings: Analyzer, rules: int) -> None:
        self.settings, self.name, self.rules = settings, settings.name, rules
        self.chain = chain_of(settings.name, bool(settings.split), rules)
        self.stop_weight = STOP_WEIGHT if rules > 1 else 0.0
        self.verbatim, self.version = self.chain.verbatim, self.chain.version
        self.forms: Callable[[str], Forms] = Memo(self.chain.forms).__getitem__
        self._unless_stop = Memo(self._term_unless_stop).__getitem__
        self._plain = PlainWords(self)

    @lazy
    def stop_words(self) -> frozenset[str]:
        if self.settings.stop_words is None:
            own = STOP_WORDS.get(language_of(self.name), "").split()
            return frozenset(run(self.chain.to_written, "\0".join(own)).split("\0") if own else ())
        words = gather_words(self.tokens(" ".join(self.settings.stop_words)), frozenset())
        return frozenset(key_of(word.parts) for word in words)

    @lazy
    def synonyms(self) -> Synonyms:
        return Synonyms(self.settings.synonyms or (), self.words)

    def encode(self, value: str | list[str]) -> list[bytes]:
        """A field's value as the texts to scan."""
        return [utf8.encode(value)] if isinstance(value, str) else list(map(utf8.encode, value))

    def find(self, text: QueryText, heads: bytes = ANY_HEAD) -> Tokens:
        return find_tokens(text if isinstance(text, str) else " ".join(text), self.chain, heads)

    def heads(self, terms: list[str]) -> bytes:
        """A filter for `find` that passes at least the tokens with one of these terms or prefixes."""
        if self.name == "plain":
            return pack_heads(terms)
        # The English stemmer rewrites at most the last two letters that it leaves (dying: die), and never the
        # first. Others also cut prefixes and change vowels.
        return pack_heads([term[:-2] or term[:1] for term in terms]) if self.name == "english" else ANY_HEAD

    def bare(self, pattern: str) -> str:
        """Text folded as a word's bare form is, with no tokenizing or stemming."""
        return run([*self.chain.to_written, *self.chain.to_native, *self.chain.to_bare], pattern)

    def tokens(self, text: QueryText, heads: bytes = ANY_HEAD) -> list[Token]:
        spellings, numbers = self.find(text, heads)
        columns = (numbers[column::NUMBERS] for column in range(NUMBERS))
        return list(
            map(Token._make, zip(in_time(spellings), map(self.forms, spellings), *columns, strict=True))
        )

    def words(self, text: QueryText) -> list[Word]:
        return gather_words(self.tokens(text), self.stop_words)

    def terms(self, text: QueryText) -> list[str]:
        """The term of every token, in order: a compound's parts, and then those joined."""
        return [forms.term for forms in map(self.forms, self.find(text).spellings)]

    def query_terms(self, text: QueryText) -> list[str]:
        """The terms that let a document match these words. Stop words' do only if there are no others."""
        spellings = self.find(text).spellings
        return list(filter(None, map(self._unless_stop, spellings))) or self.terms(text)

    def _term_unless_stop(self, spelling: str) -> str:
        forms = self.forms(spelling)
        return "" if forms.written in self.stop_words else forms.term

    def plain_terms(self, text: str) -> list[str]:
        """A quick `terms`, for the texts that `PlainWords` takes."""
        return self._plain.terms(text)

    def only_stop_words(self, text: str) -> bool:
        """For a text that `plain_words` takes."""
        return bool(self.stop_words) and not self._plain.has_others(text)

    def plain_words(self, text: str) -> list[list[str]]:
        return self._plain.lists(text)

    def required_words(self, text: str) -> list[list[str]]:
        return self._plain.lists(text, True)
