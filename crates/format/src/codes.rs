//! What can be wrong with a file or its YAML, whether it holds a scenario or an experiment. A param
//! that shows the user's text comes in quotes.

wiretrial_base::codes! {
    file_missing(path) = "file.missing",
        "there is no file {path}",
        "check the path; a path written inside a file starts from that file's folder";
    file_unreadable(path, cause) = "file.unreadable",
        "cannot read {path}: {cause}",
        "check the rights to the file and to its folders";
    file_not_regular(path, kind) = "file.not-regular",
        "{path} is {kind}, not a file",
        "name a regular file";
    file_outside(path, fault) = "file.outside",
        "{path} {fault}",
        "keep it beside the file that names it, or pass --allow-outside-files";
    file_path(path) = "file.path",
        "the path {path} holds a control character",
        "in double quotes `\\` begins an escape: write `/` between folders";
    file_crowded(max) = "file.crowded",
        "the lists of this document hold more than {max} maps",
        "let `every`, a link model or a trace stand for many events";
    file_total(path, files, limit) = "file.total",
        "with {path}, {files} are larger than the limit of {limit} MiB in all",
        "use fewer or shorter ones";
    key_repeated(key, first_line) = "key.repeated",
        "{key} is written twice",
        "it is first written on line {first_line}; keep one";
    yaml_syntax(cause) = "yaml.syntax",
        "not valid YAML: {cause}",
        "check the indentation, quotes and brackets here and in the line above";
    yaml_space(text) = "yaml.space",
        "{text} holds a character that only looks like a space",
        "this line has a non-breaking or invisible space: type a plain one";
    yaml_quotes(text) = "yaml.quotes",
        "{text} is in curly quotes",
        "curly quotes are text to YAML: type straight ones (\")";
    yaml_documents() = "yaml.documents",
        "a second document begins",
        "keep one document in each file";
    yaml_empty() = "yaml.empty",
        "the file is empty",
        "check that it was saved";
    yaml_tag(tag) = "yaml.tag",
        "the tag {tag} is not supported",
        "remove it, or put the value in quotes if it begins with `!`";
    yaml_alias() = "yaml.alias",
        "this alias lies inside its own anchor",
        "use `*name` only after the value that `&name` marks has ended";
    yaml_key(found) = "yaml.key",
        "expected a key, found {found}",
        "text that begins with `{` or `[` needs quotes";
    yaml_merge(found) = "yaml.merge",
        "`<<` merges maps, found {found}",
        "write `<<: *name`, where `&name` marks a map";
    yaml_too_deep(max) = "yaml.too-deep",
        "lists and maps nest more than {max} deep",
        "look for brackets that are never closed";
}
