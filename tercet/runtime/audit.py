"""Whether skipping loses more on the texts of a job than it did on its sample."""

import math

import numpy as np

from tercet.core.windowing import Window

# One window in so many is read to the end whatever the probes say. It divides 256.
CHECK_ONE_IN = 64
# The shares of the windows with a triple that are skipped on fitting text, and on other text.
USUAL_LOSS, HIGH_LOSS = 0.005, 0.025
# The odds for a high loss that stop skipping, and the odds for a usual one that end a doubt.
ODDS_TO_STOP, ODDS_TO_GO_ON = 1000, 10
# With fewer windows expected to hold a triple, half or twice as many could be chance.
FEWEST_EXPECTED = 30


def is_checked(window: Window) -> bool:
    """By its content, so that a text's result is the same in any company."""
    return window.digest()[0] % CHECK_ONE_IN == 0


class Audit:
    """A checked window with a triple raises a doubt, and so do far fewer or far more triples than
    the sample had. Every skipped window is then read too, until Wald's sequential test has told a
    high loss from a usual one."""

    def __init__(self, share: float, relations: int) -> None:
        """`share` of the sample's windows held a triple."""
        self.in_doubt = self.has_failed = False
        # Since the doubt began: the windows with each relation, and last those with any.
        self.kept, self.lost = np.zeros((2, relations + 1), int)
        self._share, self._windows, self._holding = share, 0, 0

    def watch(self, windows: int, holding: int) -> None:
        """Of so many more windows, `holding` passed the exits and held a triple."""
        self._windows, self._holding = self._windows + windows, self._holding + holding
        if (expected := self._share * self._windows) >= FEWEST_EXPECTED:
            if not expected / 2 <= self._holding <= 2 * expected:
                # Text that is truly so must not raise the doubt again and again.
                self.in_doubt, self._share = True, (self._holding + 1) / self._windows
            self._windows = self._holding = 0

    def weigh(self, kept: np.ndarray, lost: np.ndarray) -> None:
        self.kept += kept
        self.lost += lost
        evidence = self.lost * math.log(HIGH_LOSS / USUAL_LOSS)
        evidence += self.kept * math.log((1 - HIGH_LOSS) / (1 - USUAL_LOSS))
        self.has_failed = bool(evidence.max() >= math.log(ODDS_TO_STOP))
        # A suspect relation makes the doubt last longer, but not for ever: it may never come again.
        if evidence[-1] + 2 * max(evidence.max(), 0) <= -math.log(ODDS_TO_GO_ON):
            self.in_doubt, self.kept[:], self.lost[:] = False, 0, 0
