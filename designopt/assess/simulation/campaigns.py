"""Simulated campaigns under one scenario: draw the samples, train the rule, and score it.

Each feature is first drawn as a field of its own, about 0. A matrix for each campaign then mixes
those into the problem's features.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from designopt.assess.errors.fields import RandomField, some_cases
from designopt.assess.errors.quadrature import Quadrature, losses
from designopt.assess.estimates import Rule, Summary, estimate, linear_rule, summarise
from designopt.assess.evaluation import Evaluation
from designopt.assess.figures import ScenarioFigures
from designopt.assess.linalg.information import factorise
from designopt.model.arrays import Floats

_BATCH_VALUES = 2_000_000  # simulated at once
_ROUND_VALUES = 15_000_000  # kept from one class to the next
_SCORED, _FEWEST_SCORED, _MOST_SCORED = 3000, 200, 1000  # cases here: of all classes, and of one
_SCORED_PAIRS = 10_000_000  # of a class's observations and its scored cases
_CASES_A_FEATURE = 2  # the fewest whose covariance is given the stated shape
_NODES = 2048  # points that stand for the cases elsewhere


class Outcomes(NamedTuple):
    """One entry a campaign."""

    errors: Floats
    regrets: Floats  # the error less that of the Bayes rule on the same cases
    noise: Floats  # the error's variance from scoring only some of the cases
    swapped: Floats  # 1 where the closest two means came out in the wrong order


class _Draws(NamedTuple):
    """One class's unmixed values in each campaign."""

    summary: Summary
    cases: Floats  # (campaigns, scored cases, features), without the nugget
    measured: Floats  # with it
    nugget: float

    def of_cases(self, some: slice) -> "_Draws":
        return self._replace(cases=self.cases[:, some], measured=self.measured[:, some])


class Campaigns:
    def __init__(self, evaluation: Evaluation, figures: ScenarioFigures) -> None:
        self.evaluation, self.figures = evaluation, figures
        self.problem, self.classes = evaluation.problem, figures.case.classes
        self.means, self.priors = np.array(self.classes.means), np.array(self.classes.priors)
        self.scored = np.zeros(len(self.priors), int)  # each class's cases
        if self.problem.here:
            wanted = np.minimum(_SCORED * self.priors, _SCORED_PAIRS / np.array(evaluation.n))
            wanted = np.clip(wanted, _FEWEST_SCORED, _MOST_SCORED).astype(int)
            self.scored = np.minimum(wanted, [len(cases) for cases in self.problem.cases])

    @property
    def work(self) -> int:
        """Of one campaign, counted as observed values that would take as long."""
        by_quadrature = not self.problem.here and len(self.priors) > 2
        values = sum(self.evaluation.n) + int(self.scored.sum()) + _NODES // 2 * by_quadrature
        return values * self.classes.feature_count

    def run(self, count: int, random: np.random.Generator) -> Outcomes:
        """In rounds, in each of which one class's root is held at a time."""
        features = self.classes.feature_count
        size = max(_ROUND_VALUES // (features * int(np.sum(self.scored + 3 * features))), 1)
        rounds = [self._round(min(size, count - done), random) for done in range(0, count, size)]
        return Outcomes(*np.hstack(rounds))

    def _round(self, count: int, random: np.random.Generator) -> Floats:
        draws = [self._draw(index, count, random) for index in range(len(self.priors))]
        return self._here(draws) if self.problem.here else self._elsewhere(draws, random)

    def _draw(self, index: int, count: int, random: np.random.Generator) -> _Draws:
        training, model = self.evaluation.training[index], self.figures.case.correlations[index]
        key, cases = self.problem.keys[index], self.problem.cases_of(index)
        root, found = factorise(model, training.points, training.times, key, cases)
        rows, scored, features = len(training.rows), self.scored[index], self.classes.feature_count
        field = cases and RandomField(
            model, training, root, cases, some_cases(cases, scored, random)
        )
        size = max(max(_BATCH_VALUES // (rows + scored), 250) // features, 1)
        parts, values = [], np.empty((count, scored, features))
        for start in range(0, count, size):
            batch = min(size, count - start)
            if field:
                seen, unseen = field.draw(batch * features, random)
                values[start : start + batch] = unseen.reshape(scored, batch, -1).swapaxes(0, 1)
            else:
                seen = root.colour(random.standard_normal((rows, batch * features)))
            seen = seen.reshape(rows, batch, features)
            parts.append(summarise(seen, found.weights, None if field else root))
        means, scatters = [part.mean for part in parts], [part.scatter for part in parts]
        summary = Summary(np.concatenate(means), np.concatenate(scatters), rows)
        nugget = field.nugget if field else 0.0
        return _Draws(summary, values, random.normal(values, nugget**0.5), nugget)

    def _train(self, draws: Sequence[_Draws], mixing: Floats) -> tuple[Rule, Floats]:
        """Each campaign's rule, and whether its means swapped order."""
        summaries = []
        for true, (own, *_) in zip(self.means, draws, strict=True):
            mean = true + (mixing @ own.mean[..., None])[..., 0]
            summaries.append(Summary(mean, mixing @ own.scatter @ mixing.mT, own.count))
        one, other = self.evaluation.swap_pair
        apart = np.linalg.solve(self.classes.covariance, self.means[one] - self.means[other])
        swapped = (summaries[one].mean - summaries[other].mean) @ apart < 0
        estimates = estimate(summaries, self.priors, here=self.problem.here)
        return linear_rule(*estimates, self.priors), swapped.astype(float)

    def _here(self, draws: Sequence[_Draws]) -> Floats:
        """The jackknife takes out the bias of scoring only some cases, and gives its noise."""
        whole = self._on_cases(draws)
        shares = self.scored / [len(cases) for cases in self.problem.cases]
        # So many cases stray from the scored ones as those do from all.
        parts = list(zip(draws, np.rint(self.scored / (2 - shares)).astype(int), strict=True))
        first = self._on_cases([own.of_cases(slice(size)) for own, size in parts]) - whole
        last = self._on_cases([own.of_cases(slice(-size, None)) for own, size in parts]) - whole
        errors, regrets, _ = whole - (first + last) / 2
        return np.array([errors.clip(0, 1), regrets, (first[0] ** 2 + last[0] ** 2) / 2, whole[2]])

    def _on_cases(self, draws: Sequence[_Draws]) -> Floats:
        """The errors, regrets and swaps on these cases."""
        mixing = self.classes.root @ np.linalg.inv(np.linalg.cholesky(self._shapes(draws)))
        rules, swapped = self._train(draws, mixing)
        bayes = linear_rule(self.means, np.array(self.classes.covariance), self.priors)
        trained, known = (self._mistaken(rule, draws, mixing) for rule in (rules, bayes))
        return np.array([trained, trained - known, swapped])

    def _shapes(self, draws: Sequence[_Draws]) -> Floats:
        """Each campaign's pooled covariance among the cases, but for its scale.

        The mixing undoes it, or the trained rule would learn each field's own and beat the Bayes
        rule. A handful of cases is all but flat in some direction, where undoing that would blow
        up every other value of the field, so those are left as they were drawn.
        """
        identity = np.eye(self.classes.feature_count)
        if np.sum(self.scored - 1) < _CASES_A_FEATURE * len(identity):
            return np.broadcast_to(identity, (len(draws[0].cases), *identity.shape))
        own = [d.cases.mT @ d.cases / d.cases.shape[1] + d.nugget * identity for d in draws]
        # A smooth field with no nugget may span fewer dimensions than there are features.
        pooled = np.tensordot(self.priors, own, 1) + 1e-9 * identity
        return pooled / np.einsum("cii->c", pooled)[:, None, None] * len(identity)

    def _mistaken(self, rules: Rule, draws: Sequence[_Draws], mixing: Floats) -> Floats:
        """The share of each campaign's cases that its rule puts in the wrong class."""
        slopes = mixing.mT @ rules.slopes
        at_means = np.broadcast_to(rules.scores(self.means), (len(slopes), *2 * self.priors.shape))
        errors = np.zeros(len(slopes))
        size = max(_BATCH_VALUES // (self.scored.max() * len(self.priors)), 1)
        for batch in (slice(start, start + size) for start in range(0, len(errors), size)):
            for index, own in enumerate(draws):
                scores = slopes[batch].mT @ own.measured[batch].mT + at_means[batch, index, :, None]
                wrong = scores.max(axis=1) > scores[:, index]
                errors[batch] += self.priors[index] * wrong.mean(axis=1)
        return errors

    def _elsewhere(self, draws: Sequence[_Draws], random: np.random.Generator) -> Floats:
        rules, swapped = self._train(draws, self.classes.root)
        bayes = self.figures.bayes_error
        two = len(self.priors) == 2
        errors = self._errors_of_two(rules) if two else bayes + self._regrets(rules, random)
        return np.array([errors, errors - bayes, np.zeros_like(errors), swapped])

    def _errors_of_two(self, rules: Rule) -> Floats:
        """In each of two classes, a rule's log odds are normal."""
        from scipy.special import ndtr

        odds = np.diff(rules.scores(self.means))[..., 0]
        spread = np.linalg.norm(np.diff(rules.slopes)[..., 0] @ self.classes.root, axis=1)
        return ndtr(odds * [1, -1] / spread[:, None]) @ self.priors

    def _regrets(self, rules: Rule, random: np.random.Generator) -> Floats:
        """Each rule has points of its own, so that the campaigns stay independent."""
        quadrature, regrets = Quadrature(self.classes.whitened, self.priors, _NODES), []
        for rule in map(Rule, *rules):
            points, shares = quadrature.draw(random)
            chosen = rule.scores(points @ self.classes.root.T + self.means.mean(axis=0)).argmax(1)
            regrets.append(losses(shares)[np.arange(len(points)), chosen].sum())
        return np.array(regrets)
