"""Jumps out of a loop, to a cleanup that is absent, and to nowhere."""

from wiretrial import aetest


class NoCleanup(aetest.Testcase):
    @aetest.test
    def nowhere(self):
        self.passed(goto=["nowhere"])

    @aetest.test.loop(a=[1, 2])
    def leaves(self, a):
        self.failed(goto=["cleanup"])

    @aetest.test
    def bypassed(self):
        pass


class Next(aetest.Testcase):
    @aetest.test
    def check(self):
        pass

    @aetest.cleanup
    def tidy(self):
        pass


class Twice(aetest.Testcase):
    @aetest.test
    def leaves(self):
        self.failed(goto=["cleanup", "common_cleanup"])

    @aetest.test
    def bypassed(self):
        pass

    @aetest.cleanup
    def tidy(self):
        pass


class Bypassed(aetest.Testcase):
    pass


class End(aetest.CommonCleanup):
    @aetest.subsection
    def release(self):
        pass


if __name__ == "__main__":
    aetest.main()
