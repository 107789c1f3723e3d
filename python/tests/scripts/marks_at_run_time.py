"""How far a skip or a loop that is set at run time reaches."""

from wiretrial import aetest


class Begin(aetest.CommonSetup):
    @aetest.subsection
    def choose(self):
        aetest.skip.affix(section=Unwanted, reason="no licence")
        aetest.skipIf.affix(section=Partly.second, condition=True, reason="old")
        aetest.skipUnless.affix(section=Partly.first, condition=True, reason="old")


class Unwanted(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


class Partly(aetest.Testcase):
    @aetest.test
    def first(self):
        pass

    @aetest.test
    def second(self):
        pass


@aetest.loop(n=[1, 2])
class Turns(aetest.Testcase):
    @aetest.setup
    def prepare(self, n):
        if n == 1:
            aetest.skip.affix(section=self.skipped_once, reason="first turn")
            aetest.loop.mark(self.looped_once, a=[1, 2])

    @aetest.test
    def skipped_once(self):
        pass

    @aetest.test
    def looped_once(self):
        pass


@aetest.skip("absent")
class Gate(aetest.Testcase):
    must_pass = True


class AfterGate(aetest.Testcase):
    pass


if __name__ == "__main__":
    aetest.main()
