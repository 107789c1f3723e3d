//! What can keep a set from being spread over workers.

wiretrial_base::codes! {
    spread_not_one_set(option) = "option.spread",
        "`{option}` spreads one set or sweep",
        "name one scenario or experiment, with `--repetitions N`";
    spread_too_large(path, max) = "spread.too_large",
        "with {path}, the files to send to the workers are larger than {max} MiB",
        "put large files on the workers, and name them by absolute paths";
    spread_secret(place) = "spread.secret",
        "the value of a secret is in {place}, which would be sent to the workers",
        "name it as a secret there, and give each worker its own";
    spread_python(python, cause) = "spread.python",
        "cannot reach Dask through {python}: {cause}",
        "install `distributed` for that Python, and the package from a release's wheel or a clone (it is not on PyPI), or set WIRETRIAL_PYTHON to one that has it";
    spread_unreachable(address, cause) = "spread.unreachable",
        "no Dask scheduler answers at {address}: {cause}",
        "give the address that `dask scheduler` printed, such as tcp://10.0.0.1:8786";
    spread_version(found, version) = "spread.version",
        "a worker has {found}, and this is wiretrial {version}",
        "install {version} on every worker, from that release's wheel or a clone (it is not on PyPI)";
    spread_foreign(difference) = "spread.foreign",
        "a worker's shard does not belong to this set: {difference}",
        "give the workers the same copy of each file that is named by an absolute path";
    spread_lost(cause) = "spread.lost",
        "the workers did not finish a shard: {cause}",
        "look into their logs; `--resume` runs only what is missing";
}
