"""The weights that combine others, which any type of query may be built from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tinysearch.search.compiler import FILTER, MUST, MUST_NOT, SHOULD, Program
from tinysearch.search.explanation import Explanation
from tinysearch.search.weight import Explainer, QueryContext, Weight


def _explain_each(weights: Sequence[Weight], explainer: Explainer) -> list[Explanation]:
    return [clause.explain(explainer) for weight in weights for clause in weight.clauses()]


def _too_few(minimum: int, parts: list[Explanation]) -> Explanation:
    if not parts:
        return Explanation.miss("the query has nothing to search for")
    found = sum(part.matches for part in parts)
    return Explanation.miss(f"it takes {minimum} of these, and the document has {found}", parts)


@dataclass(slots=True)
class BooleanWeight(Weight):
    """Matches all of `must` and `filter`, `minimum` of `should`, and none of `must_not`."""

    must: Sequence[Weight] = ()
    should: Sequence[Weight] = ()
    must_not: Sequence[Weight] = ()
    filter: Sequence[Weight] = ()
    minimum: int = 0

    def compile(self, program: Program, occur: int, boost: float) -> None:
        """Where it means the same, its clauses become those of the open node."""
        if self.minimum and not (self.must or self.filter or self.must_not):
            self._compile_should(program, occur, boost)
            return
        is_nested = occur in (SHOULD, MUST_NOT)
        if is_nested:
            program.begin_boolean(occur)
            occur = MUST
        for clause in self.must:
            clause.compile(program, occur, boost)
        if self.minimum:
            self._compile_should(program, occur, boost)
        elif occur == MUST:
            for clause in self.should:
                clause.compile(program, SHOULD, boost)
        elif self.should:  # They change nothing in a filter, but a mistake in them is still one.
            BooleanWeight(should=self.should, minimum=1).compile(Program(program.reader), FILTER, boost)
        for clause in self.filter:
            clause.compile(program, FILTER, boost)
        for clause in self.must_not:
            clause.compile(program, MUST_NOT, boost)
        if not (self.must or self.filter or self.minimum):
            program.everything(FILTER, 0.0)
        if is_nested:
            program.end()

    def _compile_should(self, program: Program, occur: int, boost: float) -> None:
        is_nested = self.minimum > 1 or not (occur == MUST_NOT or (occur == SHOULD and program.adds_up))
        if is_nested:
            program.begin_boolean(occur, self.minimum)
        for clause in self.should:
            clause.compile(program, SHOULD if is_nested else occur, boost)
        if is_nested:
            program.end()

    def leaves(self, scoring: bool = False) -> Iterator[Weight]:
        for clause in (*self.must, *self.should, *(() if scoring else (*self.filter, *self.must_not))):
            yield from clause.leaves(scoring)

    def is_void(self) -> bool:
        return (
            any(clause.is_void() for clause in (*self.must, *self.filter))
            or any(clause.is_unconditional() for clause in self.must_not)
            or (self.minimum > 0 and all(clause.is_void() for clause in self.should))
        )

    def is_unconditional(self) -> bool:
        return (
            all(clause.is_unconditional() for clause in (*self.must, *self.filter))
            and all(clause.is_void() for clause in self.must_not)
            and sum(clause.is_unconditional() for clause in self.should) >= self.minimum
        )

    def explain(self, explainer: Explainer) -> Explanation:
        must, should, must_not, filter = (
            _explain_each(weights, explainer)
            for weights in (self.must, self.should, self.must_not, self.filter)
        )
        parts = must + should
        if len(parts) == 1 and not must_not and not filter and self.minimum == len(should):
            return parts[0]
        if (score := explainer.score(self)) is not None:
            parts += [Explanation(0.0, f"filter: {part.description}") for part in filter]
            return Explanation(score, "score", parts, "sum")
        if missing := [part for part in must + filter if not part.matches]:
            return Explanation.miss("these are required", missing)
        if excluding := [part for part in must_not if part.matches]:
            return Explanation.miss("these are excluded, and the document has them", excluding)
        return _too_few(self.minimum, should)


NOTHING = BooleanWeight(minimum=1)


@dataclass(slots=True)
class DisMaxWeight(Weight):
    """Matches any of its choices, and scores as the best."""

    choices: Sequence[Weight]

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.begin_dis_max(occur)
        for choice in self.choices:
            choice.compile(program, SHOULD, boost)
        program.end()

    def leaves(self, scoring: bool = False) -> Iterator[Weight]:
        for choice in self.choices:
            yield from choice.leaves(scoring)

    def is_void(self) -> bool:
        return all(choice.is_void() for choice in self.choices)

    def explain(self, explainer: Explainer) -> Explanation:
        parts, score = _explain_each(self.choices, explainer), explainer.score(self)
        if len(parts) == 1:
            return parts[0]
        return _too_few(1, parts) if score is None else Explanation(score, "score", parts, "max")


@dataclass(slots=True)
class BoostWeight(Weight):
    weight: Weight
    boost: float

    def compile(self, program: Program, occur: int, boost: float) -> None:
        self.weight.compile(program, occur, boost * self.boost)

    def leaves(self, scoring: bool = False) -> Iterator[Weight]:
        return self.weight.leaves(scoring)

    def is_void(self) -> bool:
        return self.weight.is_void()

    def is_unconditional(self) -> bool:
        return self.weight.is_unconditional()

    def explain(self, explainer: Explainer) -> Explanation:
        plain, score = self.weight.explain(explainer), explainer.score(self)
        if score is None:
            return plain
        return Explanation(score, "boosted score", [Explanation(self.boost, "boost"), plain], "product")


@dataclass(slots=True)
class RankingWeight(BoostWeight):
    """As a `must` or `should` of a `Bool`, it adds to the scores of the others' matches, and makes none."""

    boost: float = 1.0


def best_of(weights: Sequence[Weight]) -> Weight:
    return weights[0] if len(weights) == 1 else DisMaxWeight(weights)


def across_groups(context: QueryContext, weights: Sequence[Weight]) -> Weight:
    """Combine what each group of fields makes of a query."""
    if len(weights) == 1:
        return weights[0]
    return DisMaxWeight(weights) if context.best_fields else BooleanWeight(should=weights, minimum=1)
