//! The ways in which a load fails.

wiretrial_base::codes! {
    load_threshold(metric, op, value, actual) = "load.threshold",
        "{metric} is {actual}, so `{op} {value}` does not hold",
        "latency counts from the time a request was due, and one without an answer counts as its full timeout";
    load_no_data(metric) = "load.no_data",
        "there is no {metric} to judge, since no request was due",
        "raise the rate or the duration";
    load_none_succeeded(sent) = "load.none_succeeded",
        "none of {sent} requests was answered with 2xx",
        "if failures are expected, say how many with a threshold on `error_rate`";
    load_missed(missed, concurrency) = "load.missed",
        "{missed} requests were not sent, since {concurrency} others were still in flight",
        "raise `concurrency` or leave it out, or allow for them with a threshold on `error_rate`";
    load_behind(late, total) = "load.behind",
        "this machine could not keep the rate: it was late with {late} of {total} requests",
        "the run says nothing about the server: lower the rate, or give the load more idle cores";
    load_too_many_in_flight(max) = "load.too_many_in_flight",
        "the load would have more than {max} requests in flight",
        "lower the rate or the request's timeout, or set `concurrency` to count the rest as missed";
}
