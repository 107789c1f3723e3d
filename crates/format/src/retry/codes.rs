//! What can be wrong with retry settings. A param that shows the user's text comes in quotes.

wiretrial_base::codes! {
    retry_key(key, known) = "retry.key",
        "{key} is not a retry setting",
        "the settings here are {known}";
    retry_value(key, expected, found) = "retry.value",
        "{key} takes {expected}, found {found}",
        "write settings such as `retries=2 retry_wait=0.5 section_results=failed,errored`";
    retry_unmatched(name) = "retry.unmatched",
        "`testcases` names {name}, which matches nothing",
        "name a class, `Class.method`, a method, or a scenario or experiment of this run";
}
