"""Turns text into a segment's inverted index.

Adding only scans tokens and numbers their spellings. Writing analyses each distinct spelling once, sorts the
terms, and inverts.
"""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis import analyzer_of
from tinysearch.analysis.chain import Chain
from tinysearch.analysis.spellings import TermList, add_terms
from tinysearch.codec.inverted import TextField, write_postings
from tinysearch.codec.norms import FieldNorms, Norms, norm_width
from tinysearch.native import pointer
from tinysearch.native.padding import WORD_PADDING
from tinysearch.schema import Field, Schema, Text
from tinysearch.segments.write.batch import SCANNED, Batch
from tinysearch.segments.write.inversion import (
    FIELD_BITS,
    MAX_DOCUMENTS,
    Inversion,
    InvertedField,
    WordTerms,
    count_occurrences,
    encode_terms,
    group_occurrences,
)
from tinysearch.segments.write.scanning import FieldScanner, Run, Scanned, scan_texts
from tinysearch.segments.write.term_order import TermOrder, sort_terms
from tinysearch.segments.write.vocabulary import Vocabulary
from tinysearch.store.container import ContainerWriter

RUN = np.dtype([(name, np.uint32) for name in Run.layout])
TOKEN_BYTES = 14  # Five as it is scanned, and nine as it is inverted. Its spelling may take nine more.


class Inverter:
    """The text of one segment in the making, of up to MAX_DOCUMENTS. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._fields: dict[str, Text] = {}
        self._numbers: dict[str, int] = {}
        self._chains: list[Chain] = []  # By number.
        self._vocabularies: dict[Chain, Vocabulary] = {}
        self._scanned = Scanned()
        self._inversion = Inversion()

    def add(self, batch: Batch, schema: Schema) -> None:
        """Add its texts, and overwrite them."""
        values, names = batch.held(), list(schema)
        numbers = np.zeros(len(schema), np.uint32)
        for place in np.flatnonzero(np.bincount(values["place"][values["use"] & SCANNED != 0])).tolist():
            numbers[place] = self._number_of(names[place], schema[names[place]])
        strings, fields = batch.strings.data, pointer(self._field_scanners())
        scan_texts(self._scanned, pointer(values), len(values), strings, pointer(numbers), fields)

    def _number_of(self, name: str, field: Field) -> int:
        assert isinstance(field, Text)
        if name not in self._numbers:
            self._chains.append(analyzer_of(field).chain)
            self._vocabularies.setdefault(self._chains[-1], Vocabulary())
            self._fields[name] = field
            self._numbers[name] = len(self._numbers)
        return self._numbers[name]

    @property
    def bytes_used(self) -> int:
        """The memory held now, plus what `write` will need."""
        spellings = sum(
            2 * vocabulary.slots.size + 3 * vocabulary.spellings.size + 80 * vocabulary.count
            for vocabulary in list(self._vocabularies.values())
        )
        return TOKEN_BYTES * self._scanned.spans.size + 3 * self._scanned.runs.size + spellings

    def order_terms(self) -> None:
        """Analyse each spelling, sort the terms, and count their occurrences. Nothing can be added after."""
        inversion, runs = self._inversion, self._scanned.runs.view(RUN)
        self._states = InvertedField.array(len(self._fields))
        inversion.runs, inversion.run_count, inversion.fields = (
            pointer(runs),
            len(runs),
            pointer(self._states),
        )
        inversion.words = pointer(self._scanned.words.view())
        inversion.spans = pointer(self._scanned.spans.view())
        words = self._rank_words(inversion, self._states)
        inversion.ends = pointer(np.zeros(inversion.term_count, np.uint32))
        total = count_occurrences(inversion, pointer(words), len(words))
        inversion.occurrences = pointer(np.empty(total, np.int64))
        inversion.forms = pointer(np.zeros(total, np.uint8))

    def write(self, out: ContainerWriter, documents: int) -> None:
        """Write the text sections, once the terms are in order."""
        assert documents <= MAX_DOCUMENTS and len(self._fields) <= 1 << FIELD_BITS
        names, states, inversion = sorted(self._fields), self._states, self._inversion
        for number, name in enumerate(names):
            states[self._numbers[name]].number = number
        runs = self._scanned.runs.view(RUN)
        numbers = np.array([state.number for state in states], np.uint16)[runs["field"]]

        fields, norms = [], Norms.array(len(names))
        by_field = np.argsort(numbers, kind="stable")
        ends = np.cumsum(np.bincount(numbers, minlength=len(names)))
        for number, (name, chosen) in enumerate(zip(names, np.split(by_field, ends), strict=False)):
            docs, lengths = _lengths(runs if len(names) == 1 else runs[chosen])
            width = norm_width(int(lengths.max(initial=0)))
            fields.append(TextField(name, self._fields[name].positions, width, len(docs), int(lengths.sum())))
            field_norms = FieldNorms.from_held(documents, [(docs, lengths)], len(docs), width)
            field_norms.write(out, name)
            field_norms.point(norms[number])

        if len(names) > 1:
            runs = runs[np.argsort(runs["doc"] << FIELD_BITS | numbers, kind="stable")]
        inversion.runs, inversion.norms = pointer(runs), pointer(norms)
        group_occurrences(inversion)
        inversion.runs = inversion.words = inversion.spans = pointer(b"")  # Their memory serves the postings.
        self._scanned = Scanned()
        del runs, numbers, by_field
        write_postings(out, documents, fields, lambda writer: encode_terms(inversion, writer), io.BytesIO)

    def _field_scanners(self) -> Any:
        scanners = FieldScanner.array(len(self._chains))
        for scanner, chain in zip(scanners, self._chains, strict=True):
            scanner.vocabulary = pointer(self._vocabularies[chain])
            scanner.verbatim, scanner.splits, scanner.pairs = chain.verbatim, chain.splits, chain.pairs
        return scanners

    def _rank_words(self, inversion: Inversion, fields: Any) -> NDArray[Any]:
        """Tell each field the ranks of its words' terms."""
        listed, orders = TermList(), {}
        for chain, vocabulary in self._vocabularies.items():
            vocabulary.slots.release()
            orders[chain] = add_terms(listed, chain, vocabulary.spellings.view().tobytes())
        count = sum(map(len, orders.values()))
        ranks, words = np.empty((count, 3), np.uint32), np.zeros((count, len(WordTerms.layout)), np.uint32)
        inversion.spellings = spellings = pointer(listed.terms.view(), WORD_PADDING)
        inversion.terms = pairs = pointer(np.empty(2 * ranks.size, np.int64))
        starts = pointer(np.empty(ranks.size + 1, np.int64))
        inversion.term_count = sort_terms(TermOrder(spellings, ranks.size, starts, pairs, pointer(ranks)))

        own_words, start = {}, 0
        for chain, order in orders.items():
            own_words[chain] = words[start : start + len(order)]
            own_words[chain][order, :3] = ranks[start : start + len(order)]
            start += len(order)
        for field, chain in zip(fields, self._chains, strict=True):
            field.words = pointer(own_words[chain])
        return words


def _lengths(runs: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The documents that have a token in one field's runs, and how many each has."""
    firsts = np.flatnonzero(np.diff(runs["doc"], prepend=-1))
    docs, lengths = runs["doc"][firsts], np.add.reduceat(runs["length"], firsts)
    return docs[lengths != 0], lengths[lengths != 0]
