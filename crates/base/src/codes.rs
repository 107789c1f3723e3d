//! What can be wrong with this machine or with the kept results, whichever layer finds it.

crate::codes! {
    machine_descriptors(cause) = "machine.descriptors",
        "{cause}",
        "raise the limit of this shell: `sudo prlimit --pid $$ --nofile=65536`";
    machine_host(cause) = "machine.host",
        "cannot wait for sockets: {cause}",
        "check the limits on open files and on memory";
    machine_input(cause) = "machine.input",
        "cannot ask for the value: {cause}",
        "pipe it in";
    machine_kernel(cause) = "machine.kernel",
        "{cause}",
        "use a kernel that has this, or the `sim` backend";
    machine_lab(cause) = "machine.lab",
        "{cause}",
        "`wiretrial doctor` checks what a lab needs";
    machine_namespaces(cause) = "machine.namespaces",
        "{cause}",
        "allow user namespaces, as `wiretrial doctor` explains for this machine";
    machine_output(cause) = "machine.output",
        "cannot write to standard output: {cause}",
        "check where it leads, such as to a disk that is full";
    machine_signals(cause) = "machine.signals",
        "cannot listen for Ctrl-C: {cause}",
        "allow this process to handle signals";
    machine_system() = "machine.system",
        "the `kernel` backend needs Linux",
        "run it in a Linux virtual machine or in WSL 2";
    machine_timers(cause) = "machine.timers",
        "{cause}",
        "use a quieter machine, or the `sim` backend";
    store_not_found(path) = "store.not_found",
        "there is no result at {path}",
        "name a folder that holds result.json or runset.json, or an experiment's report; `wiretrial runs` lists the kept ones";
    store_not_scenario(path) = "store.not_scenario",
        "{path} is the result of an experiment",
        "to draw the same values again, run it with the `--seed` of that run";
    store_occupied(path, obstacle) = "store.occupied",
        "{path} {obstacle}",
        "a result never replaces anything: name a new folder, or remove this one";
    store_unreadable(path, cause) = "store.unreadable",
        "cannot read {path}: {cause}",
        "name a result as wiretrial wrote it; `wiretrial runs` lists the kept ones";
    store_write(path, cause) = "store.write",
        "cannot write {path}: {cause}",
        "check the folder's rights, and that its disk has room";
}
