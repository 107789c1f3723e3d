"""The order of inherited sections, overrides, and classes that are not run."""

from wiretrial import aetest


class Left:
    @aetest.test
    def left(self):
        pass


class Right:
    @aetest.test
    def right(self):
        pass


class Base(aetest.Testcase):
    @aetest.cleanup
    def tidy(self):
        pass

    @aetest.test
    def zulu(self):
        pass

    @aetest.test
    def alpha(self):
        pass

    @aetest.test
    def mike(self):
        pass

    @aetest.setup
    def prepare(self):
        self.ready = True


class Child(Base):
    @aetest.test
    def own(self):
        assert self.ready

    @aetest.test
    def zulu(self):
        super().zulu()
        self.passx()

    def alpha(self):
        raise AssertionError("no longer a section")

    @aetest.test
    def _private(self):
        assert False


class Mixed(Left, Right, Base):
    @aetest.test
    def own(self):
        pass


class _Hidden(Base):
    pass


class Constructed(aetest.Testcase):
    description = "kept"

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.made = True

    @aetest.test
    def check(self):
        assert self.made and self.description == "kept"


if __name__ == "__main__":
    aetest.main()
