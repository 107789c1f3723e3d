"""Every source of a loop, and its labels."""

from wiretrial import aetest
from wiretrial.aetest.loop import Iteration

SEEN = []


def lazily():
    for number in range(2):
        SEEN.append(number)
        yield number


class Between:
    def __init__(self, loopee, low, high):
        self.numbers = range(low, high)

    def __iter__(self):
        for number in self.numbers:
            yield Iteration(uid=f"number {number}", parameters={"n": number})


class Begin(aetest.CommonSetup):
    @aetest.subsection.loop(device=["r1", "r2"])
    def connect(self, device):
        pass


class Sources(aetest.Testcase):
    @aetest.test.loop(a=lazily())
    def from_generator(self, a):
        assert SEEN[-1] == a

    @aetest.test.loop(a=lambda: [1, 2])
    def from_function(self, a):
        pass

    @aetest.test.loop(a=[[1, "a b"], {"x": 1}, None, 1.5, "a\tb", "", "é"])
    def labels(self, a):
        pass

    @aetest.test.loop(a=[lambda: 3])
    def called(self, a):
        assert a == 3

    @aetest.test.loop(uids=["x y", "z"], a=[1, 2, 3])
    def fewer_uids(self, a):
        pass

    @aetest.test.loop(uids=["first", "second"], a=[1])
    def more_uids(self, a):
        assert a

    @aetest.test.loop(a=[])
    def empty(self, a):
        pass

    @aetest.test.loop(args=("b", "a"), argvs=((1, 2), (3,)), c=[1], filler=9)
    def rows(self, a, b, c):
        pass

    @aetest.test.loop(a={"k": 1, "l": 2}, b="xy")
    def by_key(self, a):
        pass

    @aetest.loop(generator=Between, low=1, high=3)
    @aetest.test
    def custom(self, n):
        assert n == 1

    @aetest.skip("not today")
    @aetest.test.loop(a=[1, 2])
    def each_skipped(self):
        pass


@aetest.loop(site=["a", "b"])
class Marked(aetest.Testcase):
    uid = "marked"

    @aetest.setup
    def prepare(self, site):
        aetest.loop.mark(self.ping, host=[site + "1", site + "2"])

    @aetest.test
    def ping(self, site, host):
        assert host.startswith(site) and self.parameters["site"] == site


@aetest.loop(a=[])
class Never(aetest.Testcase):
    pass


if __name__ == "__main__":
    aetest.main()
