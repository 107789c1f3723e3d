//! What can be wrong with shards, and with resuming.

wiretrial_base::codes! {
    shard_needs_seed() = "shard.needs_seed",
        "a shard needs a written seed, or each would draw its own",
        "give every shard the same `--seed`, or write `seed:` in the file";
    shard_auto() = "shard.auto",
        "`--repetitions auto` must see all runs to know when to stop, and a shard sees only its own",
        "give a number of repetitions";
    merge_no_shard(folder) = "merge.no_shard",
        "there is no shard in {folder}",
        "name the folders that `wiretrial run --shard I/N --out DIR` made, or a folder that holds them";
    merge_missing(shards, of) = "merge.missing",
        "of {of} shards, these are missing: {shards}",
        "run them with `--shard`, and name their folders too";
    merge_repeated(shard, first, second) = "merge.repeated",
        "shard {shard} is given twice: {first} and {second}",
        "leave out one of them";
    merge_unfinished(shard, folder, finished, runs) = "merge.unfinished",
        "shard {shard} in {folder} is unfinished: it has {finished} of its {runs} runs",
        "finish it by adding `--resume` to its command";
    merge_foreign(shard, folder, other, difference) = "merge.foreign",
        "shard {shard} in {folder} does not belong with {other}: {difference}",
        "run all shards with the same file, options and wiretrial";
    journal_mismatch(cause) = "journal.mismatch",
        "these runs are not of one set: {cause}",
        "make them again, with the same programs and the same wiretrial";
    resume_changed(folder, difference) = "resume.changed",
        "the runs in {folder} cannot be resumed: {difference}",
        "undo the change, or leave out `--resume` to start anew";
    resume_running(folder) = "resume.running",
        "another process is still making these runs, in {folder}",
        "wait for it, or stop it first";
}
