"""Whether skipping loses more on the texts of a job than it did on its sample."""

import math

from tercet.core.windowing import Window

# One window in so many is read to the end whatever the probes say. It divides 256.
CHECK_ONE_IN = 64
# The shares of the windows with a triple that are skipped on fitting text, and on other text.
USUAL_LOSS, HIGH_LOSS = 0.01, 0.04
# The odds for a high loss that stop skipping, and the odds for a usual one that end a doubt.
ODDS_TO_STOP, ODDS_TO_GO_ON = 1000, 10
# With fewer windows expected to hold a triple, half as many could be chance.
FEWEST_EXPECTED = 30


def is_checked(window: Window) -> bool:
    """By its content, so that a text's result is the same in any company."""
    return window.digest()[0] % CHECK_ONE_IN == 0


class Audit:
    """A checked window with a triple raises a doubt, and so does a dearth of triples. Every skipped
    window is then read too, until Wald's sequential test has told a high loss from a usual one."""

    def __init__(self, share: float) -> None:
        """`share` of the sample's windows held a triple."""
        self.in_doubt = self.has_failed = False
        # Windows with a triple, since the doubt began.
        self.kept = self.lost = 0
        self._share, self._windows, self._holding = share, 0, 0

    def watch(self, windows: int, holding: int) -> None:
        """Of so many more windows, `holding` passed the exits and held a triple."""
        self._windows, self._holding = self._windows + windows, self._holding + holding
        if (expected := self._share * self._windows) >= FEWEST_EXPECTED:
            if self._holding < expected / 2:
                # Text that truly holds fewer must not raise the doubt again and again.
                self.in_doubt, self._share = True, (self._holding + 1) / self._windows
            self._windows = self._holding = 0

    def weigh(self, kept: int, lost: int) -> None:
        self.kept, self.lost = self.kept + kept, self.lost + lost
        evidence = self.lost * math.log(HIGH_LOSS / USUAL_LOSS)
        evidence += self.kept * math.log((1 - HIGH_LOSS) / (1 - USUAL_LOSS))
        self.has_failed = evidence >= math.log(ODDS_TO_STOP)
        if evidence <= -math.log(ODDS_TO_GO_ON):
            self.in_doubt, self.kept, self.lost = False, 0, 0
