//! Why a file is not opened or saved, or a document not accepted.

wiretrial_base::codes! {
    file_changed(path, revision) = "file.changed",
        "{path} has changed since this copy of it was opened",
        "open it again, or save this copy under another name";
    file_exists(path, revision) = "file.exists",
        "{path} exists already",
        "choose another name";
    file_kept(path, cause) = "file.kept",
        "{path} cannot be opened, and so is not replaced: {cause}",
        "mend the file, or move it away";
    file_not_served(path) = "file.not_served",
        "{path} is not a file of the served folder",
        "give a path inside it that ends in `.json`, `.yaml` or `.yml`, without `..`, links or hidden names";
    file_absent(path) = "file.absent",
        "the served folder has no file {path}",
        "`folder_list` names those that it has";
    program_not_allowed(id) = "program.not_allowed",
        "this server does not start programs, such as `{id}`",
        "run the file with `wiretrial run`, or start the server with `--allow-programs`";
    door_not_allowed(id) = "door.not_allowed",
        "this server does not join a scenario to the real network, as `{id}` would",
        "run the file with `wiretrial run`, or start the server with `--allow-programs`";
    node_not_found(id) = "node.not_found",
        "the experiment has no node {id}",
        "give the `id` of one of its nodes";
    runs_name_invalid(name) = "runs.name_invalid",
        "{name} is not the name of a kept run",
        "give a name as the history lists it, without a folder";
}
