"""The order of global and local processors."""

from wiretrial import aetest

CALLS = []


def named(name):
    def processor(section):
        CALLS.append(f"{name} {section.uid}")

    return processor


global_processors = {"pre": [named("pre")], "post": [named("post")]}


class Order(aetest.Testcase):
    @aetest.processors(pre=[named("one"), named("two")], post=[named("three")])
    @aetest.test
    def first(self):
        pass

    @aetest.test
    def show(self, steps):
        for call in CALLS:
            with steps.start(call):
                pass


if __name__ == "__main__":
    aetest.main()
