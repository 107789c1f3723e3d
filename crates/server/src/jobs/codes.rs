//! What can go wrong with a job, and with asking for one.

wiretrial_base::codes! {
    api_run_source() = "api.run_source",
        "a run needs exactly one of `document`, `text` and `template`",
        "send an experiment as `document`, or the name of a bundled one as `template`";
    api_template_unknown(name) = "api.template_unknown",
        "there is no bundled template {name}",
        "`wiretrial templates` lists them";
    inspect_frame_gone(seq) = "inspect.frame_gone",
        "frame {seq} is not in the capture",
        "the oldest frames make room for new ones; capture it again";
    job_not_found(id, kind) = "job.not_found",
        "there is no {kind} with the number {id}",
        "`jobs_list` lists those that are running";
    job_stopped() = "job.stopped",
        "it was stopped",
        "start it again";
    job_too_many(max) = "job.too_many",
        "{max} jobs are running already",
        "wait until some have ended, or stop them";
}
