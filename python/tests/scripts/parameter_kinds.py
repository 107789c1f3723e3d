"""Callables, parametrized functions, keyword arguments and wrapped methods."""

import functools
import itertools

from wiretrial import aetest
from wiretrial.aetest.results import Errored, Failed, Passed, Passx, Skipped

parameters = {"count": itertools.count(1).__next__, "mtu": 1500}


@aetest.parameters.parametrize(low=3)
def where(low, section):
    return low, section.uid


def logged(method):
    @functools.wraps(method)
    def wrapper(*args, **kwargs):
        return method(*args, **kwargs)

    return wrapper


class Arguments(aetest.Testcase):
    @aetest.test
    def called_each_time(self, count):
        assert count == 1 and callable(self.parameters["count"])

    @aetest.test
    def keywords(self, **values):
        assert (values["mtu"], values["count"]) == (1500, 2)

    @aetest.test
    def keyword_only(self, *, mtu, speed=10):
        assert (mtu, speed) == (1500, 10)

    @aetest.test
    def parametrized(self, where):
        assert where == (3, "parametrized")

    @aetest.test
    @logged
    def wrapped(self, mtu, steps):
        with steps.start(str(mtu)):
            pass

    @aetest.test
    def writes(self, section, testscript):
        section.parameters["own"] = 1
        self.parameters["shared"] = 2
        assert (section.parent.uid, self.parent.uid) == (self.uid, testscript.uid)

    @aetest.test
    def reads(self, shared, own=None):
        assert (shared, own) == (2, None)


class Results(aetest.Testcase):
    @aetest.test
    def objects(self):
        assert Passed and Passx and not Failed and not Skipped
        assert Failed + Errored == Errored and Skipped + Passed == Passed
        assert (str(Failed), repr(Failed), Failed.name) == ("failed", "Failed", "failed")

    @aetest.test
    def with_everything(self):
        try:
            raise KeyError("x")
        except KeyError as error:
            self.failed(error, from_exception=error, data={"nan": float("nan"), 1: object()})

    @aetest.test
    def so_far(self):
        assert self.result == Failed and self.parent.result == Failed

    @aetest.test
    def returns_false(self):
        return False


if __name__ == "__main__":
    aetest.main()
