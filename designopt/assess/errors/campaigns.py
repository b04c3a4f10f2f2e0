"""Simulated campaigns under one scenario: draw the samples, train the rule, and score it."""

from typing import NamedTuple

import numpy as np

from designopt.assess.errors.cloud import Cloud, losses
from designopt.assess.errors.fields import Field, some_cases
from designopt.assess.estimates import Rule, Summary, estimate, linear_rule, summarise
from designopt.assess.evaluation import Evaluation
from designopt.assess.forecast import Forecast
from designopt.assess.linalg.information import factorise
from designopt.model.arrays import Floats

_BATCH_VALUES = 2_000_000  # simulated at once
_ROUND_VALUES = 20_000_000  # kept from one class to the next
_SCORED, _FEWEST_SCORED, _MOST_SCORED = 3000, 200, 1000  # cases here: of all classes, and of one
_SCORED_PAIRS = 10_000_000  # of a class's observations and its scored cases
_CLOUD = 2048  # points that stand for the cases elsewhere


class Outcomes(NamedTuple):
    """One entry a campaign."""

    errors: Floats
    regrets: Floats  # the error less that of the Bayes rule on the same cases
    noise: Floats  # the error's variance from scoring only some of the cases
    swapped: Floats  # 1 where the closest two means came out in the wrong order


class Campaigns:
    def __init__(self, evaluation: Evaluation, forecast: Forecast) -> None:
        self.evaluation, self.forecast = evaluation, forecast
        self.problem, self.classes = evaluation.problem, forecast.case.classes
        self.means, self.priors = np.array(self.classes.means), np.array(self.classes.priors)
        self.scored = np.zeros(len(self.priors), int)  # each class's cases
        if self.problem.here:
            wanted = np.minimum(_SCORED * self.priors, _SCORED_PAIRS / np.array(evaluation.n))
            wanted = np.clip(wanted, _FEWEST_SCORED, _MOST_SCORED).astype(int)
            self.scored = np.minimum(wanted, [len(cases) for cases in self.problem.cases])

    @property
    def work(self) -> int:
        """Of one campaign, counted as observed values that would take as long."""
        on_cloud = not self.problem.here and len(self.priors) > 2
        values = sum(self.evaluation.n) + int(self.scored.sum()) // 2 + _CLOUD // 2 * on_cloud
        return values * self.classes.feature_count

    def run(self, count: int, random: np.random.Generator) -> Outcomes:
        """In rounds, in each of which one class's root is held at a time."""
        features = self.classes.feature_count
        size = max(_ROUND_VALUES // (features * int(np.sum(self.scored + 4 * features))), 1)
        rounds = [self._round(min(size, count - done), random) for done in range(0, count, size)]
        return Outcomes(*np.hstack(rounds))

    def _round(self, count: int, random: np.random.Generator) -> Outcomes:
        drawn = [self._draw(index, count, random) for index in range(len(self.priors))]
        summaries, cases = zip(*drawn, strict=True)
        rules = linear_rule(*estimate(summaries, self.priors, here=self.problem.here), self.priors)
        one, other = self.evaluation.swap_pair
        apart = np.linalg.solve(self.classes.covariance, self.means[one] - self.means[other])
        swapped = (summaries[one].mean - summaries[other].mean) @ apart < 0
        if self.problem.here:
            return Outcomes(*self._score_on(cases, rules), swapped)
        bayes = self.forecast.bayes_error
        errors = (
            self._of_two(rules) if len(self.priors) == 2 else bayes + self._regrets(rules, random)
        )
        return Outcomes(errors, errors - bayes, np.zeros(count), swapped)

    def _draw(self, index: int, count: int, random: np.random.Generator) -> tuple[Summary, Floats]:
        """One class's summaries, and the (campaigns, cases, features) values to be classified."""
        training, model = self.evaluation.training[index], self.forecast.case.correlations[index]
        cases = self.problem.cases_of(index)
        key, features = self.problem.keys[index], self.classes.feature_count
        root, found = factorise(model, training.points, training.times, key, cases)
        if cases is not None:
            field = Field(
                model, training, root, cases, some_cases(cases, self.scored[index], random)
            )

        def as_features(fields: Floats) -> Floats:
            mixed = fields.reshape(-1, features) @ self.classes.root.T + self.means[index]
            return mixed.reshape(len(fields), -1, features)

        rows = len(training.rows)
        size = max(max(_BATCH_VALUES // (rows + self.scored[index]), 250) // features, 1)
        parts, scored = [], np.empty((count, self.scored[index], features))
        for start in range(0, count, size):
            columns = min(size, count - start) * features
            if cases is None:
                seen = root.colour(random.standard_normal((rows, columns)))
            else:
                seen, unseen = field.draw(columns, random)
                scored[start : start + size] = as_features(unseen).swapaxes(0, 1)
            parts.append(summarise(as_features(seen), found.weights, None if cases else root))
        means, scatters = (np.concatenate([part[i] for part in parts]) for i in (0, 1))
        return parts[0]._replace(mean=means, scatter=scatters), scored

    def _score_on(self, cases: tuple[Floats, ...], rules: Rule) -> tuple[Floats, Floats, Floats]:
        """The errors, regrets and noise, from each class's drawn cases."""
        bayes = linear_rule(self.means, np.array(self.classes.covariance), self.priors)
        trained, known = (
            np.array([_mistaken(rule, values, index) for index, values in enumerate(cases)])
            for rule in (rules, bayes)
        )
        unscored = 1 - self.scored / [len(own) for own in self.problem.cases]
        noise = (self.priors**2 * unscored / (self.scored - 1)) @ (trained * (1 - trained))
        return self.priors @ trained, self.priors @ (trained - known), noise

    def _of_two(self, rules: Rule) -> Floats:
        """The errors with two classes elsewhere, in each of which the log odds are normal."""
        from scipy.special import ndtr

        odds = np.diff(rules.scores(self.means))[..., 0]
        spread = np.linalg.norm(np.diff(rules.slopes)[..., 0] @ self.classes.root, axis=1)
        return ndtr(odds * [1, -1] / spread[:, None]) @ self.priors

    def _regrets(self, rules: Rule, random: np.random.Generator) -> Floats:
        """With more classes elsewhere. Each rule has its own points, so all stay independent."""
        cloud, regrets = Cloud(self.classes.whitened, self.priors, _CLOUD), []
        for rule in map(Rule, *rules):
            points, shares = cloud.draw(random)
            chosen = rule.scores(points @ self.classes.root.T + self.means.mean(axis=0)).argmax(1)
            regrets.append(losses(shares)[np.arange(len(points)), chosen].sum())
        return np.array(regrets)


def _mistaken(rules: Rule, values: Floats, index: int) -> Floats:
    """The share of each campaign's values, all of class `index`, that its rule puts in another."""
    slopes = np.broadcast_to(rules.slopes, (len(values), *rules.slopes.shape[-2:]))
    offsets = np.broadcast_to(rules.offsets, (len(values), rules.offsets.shape[-1]))
    size = max(_BATCH_VALUES // (values.shape[1] * offsets.shape[1]), 1)
    batches = (slice(start, start + size) for start in range(0, len(values), size))
    chosen = (Rule(slopes[b], offsets[b]).scores(values[b]).argmax(axis=-1) for b in batches)
    return np.concatenate([np.mean(some != index, axis=1) for some in chosen])
