"""Result methods in and around steps."""

from wiretrial import aetest
from wiretrial.aetest.results import Failed, Passed
from wiretrial.aetest.steps import Steps


def helper(steps=Steps()):
    with steps.start("helper"):
        pass


class Results(aetest.Testcase):
    @aetest.test
    def section_fails_in_step(self, steps):
        with steps.start("x", continue_=True):
            self.failed()
        raise OSError

    @aetest.test
    def section_passes_in_step(self, steps):
        with steps.start("x"):
            self.passed()
        raise OSError

    @aetest.test
    def only_skipped(self, steps):
        with steps.start("x") as step:
            step.skipped()

    @aetest.test
    def child_continues(self, steps):
        with steps.start("x") as step:
            with step.start("y", continue_=True) as child:
                child.failed()
        with steps.start("reached"):
            pass
        assert (step.result, steps.result, steps.details[2].result) == (Failed, Failed, Passed)

    @aetest.test
    def every_result(self, steps):
        for name in ("passed", "passx", "blocked", "errored", "aborted"):
            with steps.start(name, continue_=True) as step:
                getattr(step, name)("why")

    @aetest.test
    def blocked_stops(self, steps):
        with steps.start("x") as step:
            step.blocked()
        raise OSError

    @aetest.test
    def not_caught(self, steps):
        try:
            with steps.start("x") as step:
                step.failed()
        except Exception:
            raise OSError from None

    @aetest.test
    def error_caught(self, steps):
        try:
            with steps.start("x"):
                raise KeyError
        except KeyError:
            pass
        with steps.start("reached"):
            pass

    @aetest.test
    def assertion_caught(self, steps):
        try:
            with steps.start("x"):
                assert False
        except AssertionError:
            pass
        with steps.start("next"):
            pass

    @aetest.test
    def handed_on(self, steps):
        helper()
        helper(steps)


if __name__ == "__main__":
    aetest.main()
