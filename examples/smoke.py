"""Run with `wiretrial run examples/smoke.py`, or `python examples/smoke.py`."""

from wiretrial import aetest


class Call(aetest.Testcase):
    @aetest.test
    def video_arrives(self, wiretrial, steps):
        with steps.start("make the call"):
            video = wiretrial.run("call.yaml", seed=1)["video"]
        with steps.start("look at the delay"):
            assert video.delay.p50 < 0.050


if __name__ == "__main__":
    aetest.main()
