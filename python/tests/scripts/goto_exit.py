"""After exit, the next Testcase is aborted and nothing follows."""

from wiretrial import aetest


class Leaves(aetest.Testcase):
    @aetest.test
    def check(self):
        self.failed(goto=["exit"])


class Next(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class Last(aetest.Testcase):
    pass


class End(aetest.CommonCleanup):
    @aetest.subsection
    def release(self):
        pass


if __name__ == "__main__":
    aetest.main()
