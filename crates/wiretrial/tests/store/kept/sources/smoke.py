from wiretrial import aetest

ANSWERS = iter(["idle", "established"])


class Routing(aetest.Testcase):
    @aetest.retry(retries=1, retry_wait=0)
    @aetest.test
    def session(self):
        if next(ANSWERS) != "established":
            self.failed("the session is idle")

    @aetest.test
    def call(self, wiretrial):
        wiretrial.run("call.yaml")
