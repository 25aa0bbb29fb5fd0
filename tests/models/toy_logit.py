"""A whole model in one file: the one-session model, with logistic errors."""

from scipy.special import log_expit

from nonsep.likelihoods.interface import Likelihood
from nonsep.models.item_response import ItemResponse
from nonsep.numerics.compiled import method
from nonsep.numerics.elementary import decay, exp, log1p
from nonsep.numerics.lanes import doubles, if_negative, maximum


class Logit(Likelihood):
    @method
    def log_cdf(self, margin):
        against = doubles(maximum(0 - margin, 0))
        return 0 - against - log1p(exp(0 - margin - 2 * against))

    @method
    def slope(self, margin):
        odds = decay(maximum(margin, 0 - margin))
        return if_negative(margin, 1 / (1 + odds), odds / (1 + odds))

    @method
    def bend(self, margin):
        return self.slope(margin) * self.slope(0 - margin)

    @method
    def chances(self, margin):
        odds = exp(doubles(0 - margin))
        return 1 / (1 + odds), odds

    def log_probabilities(self, margins):
        return log_expit(margins)

    def noise(self, rng, shape):
        return rng.logistic(size=shape)


class LogitModel(ItemResponse):
    likelihood = Logit()

    def method(self, options, sessions):
        return ["In the logit model, a member votes yea with probability 1 / (1 + exp(−β′Aθ − α))."]


LOGIT = LogitModel("logit", "Logit", revision=1)
