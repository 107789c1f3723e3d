//! The ways in which a run and its steps fail, besides those of the protocols.

wiretrial_base::codes! {
    name_masked(name) = "name.masked",
        "the value of {name} holds a secret, which is not kept outside a run",
        "run the experiment, or write `{{secret.NAME}}` in this node";
    name_missing(names) = "name.missing",
        "nothing was sent, since there is no value yet for {names}",
        "run the experiment, or use Send now on the node that sets them, first";
    run_timeout(seconds) = "run.timeout",
        "the run did not end within {seconds} s",
        "allow more time with `timeout_ms` in the document, or with `--timeout`";
    run_too_many_branches(max) = "run.too_many_branches",
        "the run would start more than {max} branches",
        "each further edge of an output starts a branch: let them meet in a `join` before they part again";
    run_join_waiting(count) = "run.join_waiting",
        "the join still waits for {count} of its inputs, and no branch is left",
        "a join needs an arrival for each of its edges: of alternatives such as `yes` and `no`, lead only one edge into it";
    run_no_end() = "run.no_end",
        "every branch has finished, and none reached End",
        "lead the last step to the `end` node";
    loop_limit(max) = "loop.limit",
        "the condition still does not hold after iteration {max}",
        "raise `max`, or wire the loop's `limit` output";

    check_no_response() = "check.no_response",
        "this branch has no HTTP response to look at",
        "put an `http` node before it";
    check_status_failed(expected, actual) = "check.status_failed",
        "the status is {actual}, not {expected}",
        "`--frames FILE` captures the response";
    check_body_missing(text) = "check.body_missing",
        "the body does not contain `{text}`",
        "letter case counts; `--frames FILE` captures the response";
    check_body_truncated(text) = "check.body_truncated",
        "the part of the body that was kept does not contain `{text}`",
        "only the first 256 KiB are kept: ask for less";
    check_header_missing(name) = "check.header_missing",
        "the response has no header `{name}`",
        "`--frames FILE` captures the response";
    check_header_mismatch(name, expected, actual) = "check.header_mismatch",
        "the header `{name}` is `{actual}`, which does not contain `{expected}`",
        "letter case counts in the value, and only the first header of that name is read";
    check_latency_failed(limit, actual) = "check.latency_failed",
        "the response took {actual} ms, more than {limit} ms",
        "latency runs to the last byte, and includes connecting and redirects";
    check_value_failed(value, op, expected) = "check.value_failed",
        "`{value}` {op} `{expected}` does not hold",
        "two numbers are compared as numbers, and all else as exact text";
    compare_not_numbers(value, op, expected) = "compare.not_numbers",
        "`{value}` {op} `{expected}` needs a number on each side",
        "extract the number alone, or compare text with `eq`, `contains` or `matches`";

    extract_header_missing(name) = "extract.header_missing",
        "the response has no header `{name}`",
        "`--frames FILE` captures the response";
    extract_truncated() = "extract.truncated",
        "the body is longer than the part that was kept",
        "only the first 256 KiB are kept: ask for less";
    extract_not_json() = "extract.not_json",
        "the body is not JSON",
        "check the status first, since an error page is seldom JSON";
    extract_json_missing(path) = "extract.json_missing",
        "the body has nothing at `{path}`",
        "keys are case-sensitive, and lists count from 0";
    extract_no_match(pattern) = "extract.no_match",
        "nothing in the body matches `{pattern}`",
        "`--frames FILE` captures the response";
    http_status_retried(status) = "http.status_retried",
        "the status is {status}, which `retry.on_status` counts as a failure",
        "allow more attempts or a longer pause, if the service needs time to recover";

    wait_bind_failed(target) = "wait.bind_failed",
        "cannot listen on {target}",
        "give `bind` a free port on an address of this host; the detail gives the cause";
    wait_receive_failed(target) = "wait.receive_failed",
        "the socket on {target} can no longer receive",
        "the detail gives the cause";
    wait_timeout(ms, unmatched, target) = "wait.timeout",
        "nothing on {target} matched within {ms} ms; other messages: {unmatched}",
        "only what arrives after the start of the branch's last action counts; the Inspector or `--frames FILE` captures it";
    wait_too_few(expected, actual, ms, target) = "wait.too_few",
        "only {actual} of {expected} messages on {target} matched within {ms} ms",
        "allow more time, or see with `--frames FILE` which are missing";
    wait_too_many(message, sender, expected, target) = "wait.too_many",
        "{message} from {sender} is one match more than the {expected} expected on {target}",
        "the peer may have sent one twice; if the first match is enough, leave `count` out";
    wait_duplicate(path, value) = "wait.duplicate",
        "two messages have `{value}` at `{path}`",
        "the peer sent one twice, or `distinct` names a part that does not tell them apart";
    wait_distinct_missing(path) = "wait.distinct_missing",
        "a message that matched has nothing at `{path}`",
        "`distinct` is a path into the value that the wait stores, or into a payload that is JSON";
    wait_overflow(target) = "wait.overflow",
        "messages on {target} were dropped before they could be counted",
        "a source keeps 1,024 messages and 64 MiB until a wait begins: count in a branch beside the sends";
    wait_unanswered(targets, ms) = "wait.unanswered",
        "no reply came from {targets} within {ms} ms",
        "with `each`, every target must reply from the address that it was sent to";
    impair_died(listen) = "impair.died",
        "the relay on {listen} has stopped relaying",
        "the run says nothing about the peer; the detail gives the cause";
    impair_overloaded(listen, count) = "impair.overloaded",
        "this machine lacked the sockets, ports or memory for {count} of the clients of the relay on {listen}",
        "the run says nothing about the peer: open fewer connections at once, or raise the limit on open files (`ulimit -n`)";
    emulator_overloaded(name, count) = "emulator.overloaded",
        "the emulator `{name}` had no room for {count} of its connections",
        "the run says nothing about the peer: open fewer connections at once, or raise the limit on open files (`ulimit -n`)";
}
