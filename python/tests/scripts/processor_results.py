"""What each kind of processor can do to a result."""

from wiretrial import aetest
from wiretrial.aetest.processors import BaseContextProcessor
from wiretrial.aetest.results import Failed

CALLS = []


def fail_section(section):
    section.failed("no")


def pass_section(section):
    section.passed("yes")


def fail_processor(processor):
    processor.failed("no")


def raises():
    raise ValueError


def asserts():
    assert False


def swallow(exc_type, exc_value, exc_traceback):
    return isinstance(exc_value, (KeyError, AssertionError))


def forgive(section):
    if section.result == Failed:
        section.passx(section.result.reason)


def note(section, mtu):
    CALLS.append((section.uid, mtu))


class Swallows(BaseContextProcessor):
    def __enter__(self):
        CALLS.append(self.section.uid)

    def __exit__(self, exc_type, exc_value, exc_traceback):
        return True


@aetest.processors.context
def around(section):
    CALLS.append("in")
    yield
    CALLS.append("out")


parameters = {"mtu": 1500}


class Before(aetest.Testcase):
    @aetest.processors.pre(lambda: False)
    @aetest.test
    def refused(self):
        assert False

    @aetest.processors.pre(lambda: (False, "why"))
    @aetest.test
    def refused_with_reason(self):
        assert False

    @aetest.processors.pre(pass_section)
    @aetest.test
    def decided(self):
        assert False

    @aetest.processors.pre(fail_processor)
    @aetest.test
    def rolled_up(self):
        pass

    @aetest.processors.pre(raises)
    @aetest.test
    def error(self):
        pass

    @aetest.processors.pre(asserts)
    @aetest.test
    def assertion(self):
        pass


class After(aetest.Testcase):
    @aetest.processors.post(fail_section)
    @aetest.test
    def made_worse(self):
        pass

    @aetest.processors.post(forgive)
    @aetest.test
    def made_better(self):
        self.failed("known")

    @aetest.processors.post(asserts)
    @aetest.test
    def assertion(self):
        pass

    @aetest.processors.post(raises)
    @aetest.test
    def error(self):
        pass

    @aetest.processors.exception(swallow)
    @aetest.test
    def swallowed(self):
        raise KeyError

    @aetest.processors.exception(swallow)
    @aetest.test
    def swallowed_assertion(self):
        assert False

    @aetest.processors.exception(swallow)
    @aetest.test
    def swallowed_in_step(self, steps):
        with steps.start("x"):
            assert False

    @aetest.processors.exception(swallow)
    @aetest.test
    def not_swallowed(self):
        raise OSError


@aetest.processors(pre=[note], post=[note])
class Around(aetest.Testcase):
    @aetest.processors(Swallows)
    @aetest.test
    def by_class(self):
        raise OSError

    @aetest.processors(around)
    @aetest.test
    def by_generator(self):
        CALLS.append("body")

    @aetest.test
    def order(self):
        assert CALLS == [("Around", 1500), "by_class", "in", "body", "out"]


@aetest.processors.exception(swallow)
class ClassSwallows(aetest.Testcase):
    @aetest.test
    def check(self):
        raise KeyError


@aetest.processors.pre(lambda: False)
class Refused(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


@aetest.processors.post(fail_section)
class FailedAfter(aetest.Testcase):
    @aetest.test
    def check(self):
        pass


if __name__ == "__main__":
    aetest.main()
