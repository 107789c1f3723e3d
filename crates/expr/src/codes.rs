//! What can be wrong with a template, a path or a pattern. Positions count characters from 1.

wiretrial_base::codes! {
    template_unclosed(position) = "template.unclosed",
        "the `{{` at character {position} is never closed",
        "end it with `}}`, or write `\\{{` for the two braces themselves";
    template_empty(position) = "template.empty",
        "the `{{}}` at character {position} is empty",
        "put a name in it, such as `{{token}}`";
    template_bad_name(position) = "template.bad_name",
        "the expression at character {position} does not begin with a name",
        "a name has letters, digits and `_`; write `\\{{` for the two braces themselves";
    template_bad_path(position) = "template.bad_path",
        "the expression at character {position} has something other than a path after its name",
        "a path has steps such as `.key`, `[0]` and `[\"any key\"]`; there is no arithmetic";
    template_bad_call(position) = "template.bad_call",
        "the call at character {position} is incomplete",
        "write it like `{{random_int(1, 6)}}`";
    template_unknown_function(name, position) = "template.unknown_function",
        "there is no function `{name}` (character {position})",
        "the functions are `uuid`, `random_int`, `random_float` and `pick`";
    template_unknown_filter(name, position) = "template.unknown_filter",
        "there is no filter `{name}` (character {position})",
        "the filters are `json`, `url`, `base64` and `hex`";
    template_arg_empty(position) = "template.arg_empty",
        "the call at character {position} has an empty argument",
        "remove the extra comma, or write `\"\"` for empty text";
    template_arg_quote(position) = "template.arg_quote",
        "the call at character {position} has a quote that is not closed where its argument ends",
        "quotes have no escapes: put text with `\"` in single quotes";
    template_arg_invalid(value, position) = "template.arg_invalid",
        "the argument `{value}` of the call at character {position} needs quotes",
        "without quotes an argument has only letters, digits and `_-.:/+`";
    template_arg_integer(value, position) = "template.arg_integer",
        "the argument `{value}` of the call at character {position} is not a whole number",
        "arguments are written out; they cannot name a variable or a parameter";
    template_arg_number(value, position) = "template.arg_number",
        "the argument `{value}` of the call at character {position} is not a number",
        "arguments are written out; they cannot name a variable or a parameter";
    template_args_uuid(position) = "template.args_uuid",
        "`uuid` takes no arguments (character {position})",
        "write `{{uuid}}`";
    template_args_random_int(position) = "template.args_random_int",
        "`random_int` takes two arguments (character {position})",
        "give the least and the greatest value: `{{random_int(1, 6)}}`";
    template_args_random_float(position) = "template.args_random_float",
        "`random_float` takes two or three arguments (character {position})",
        "give the range, and the decimals if not 3: `{{random_float(0, 1, 2)}}`";
    template_args_pick(position) = "template.args_pick",
        "`pick` needs something to pick from (character {position})",
        "list the choices: `{{pick(red, green)}}`";
    template_range(position) = "template.range",
        "the call at character {position} has no range to draw from",
        "put the smaller number first, and ask for enough decimals to write one between them";
    template_digits(position) = "template.digits",
        "the call at character {position} must ask for 0 to 9 decimals",
        "change its third argument";
    template_needs_name(name, position) = "template.needs_name",
        "`{name}` at character {position} must be followed by a name",
        "write it like `{{{name}.token}}`";
    template_run_fields(position) = "template.run_fields",
        "`run` has only `id` and `seed` (character {position})",
        "write `{{run.id}}` or `{{run.seed}}`";
    template_node_fields(position) = "template.node_fields",
        "`node` has only `id` (character {position})",
        "write `{{node.id}}`";
    template_now_fields(position) = "template.now_fields",
        "`now` has only `iso` (character {position})",
        "write `{{now}}` for Unix milliseconds, or `{{now.iso}}`";
    template_no_field(name, path) = "template.no_field",
        "`{name}` has nothing at `{path}`",
        "log `{{{name}}}` to see what it holds";
    template_too_large(limit) = "template.too_large",
        "the field would be longer than {limit} once it is filled in",
        "use less of the value, such as one part of it by a path";
    name_no_value(name) = "name.no_value",
        "`{name}` has no value",
        "set it in an earlier step, or make it a parameter";
    param_unknown(name) = "param.unknown",
        "there is no parameter `{name}`",
        "add it to `params`";
    regex_invalid() = "regex.invalid",
        "the regular expression is not valid",
        "the dialect is that of Rust's `regex`, without look-around or back-references";
    regex_too_many(mib) = "regex.too_many",
        "the file's regular expressions compile to more than {mib} MiB together",
        "repeat less, or write `[0-9a-z]` for a class such as `\\w`, which holds all of Unicode";
    hex_invalid() = "hex.invalid",
        "the text is not bytes in hex",
        "write pairs of digits, such as `0a ff`, `0aff` or `0x0a, 0xff`";
    json_path_invalid(position) = "json_path.invalid",
        "the JSON path goes wrong at character {position}",
        "write it like `$.items[0][\"any key\"]`; there are no wildcards or filters";
    osc_pattern_slash() = "osc.pattern_slash",
        "an OSC address pattern begins with `/`",
        "write it like `/light/*/level`";
    osc_pattern_empty_segment() = "osc.pattern_empty_segment",
        "the OSC address pattern has an empty part",
        "remove the doubled or the last `/`";
    osc_pattern_unclosed(bracket) = "osc.pattern_unclosed",
        "the `{bracket}` in the OSC address pattern is not closed",
        "close it before the next `/`";
    osc_pattern_empty_set() = "osc.pattern_empty_set",
        "the OSC address pattern has a `[]` with no characters",
        "list some, such as `[1-4]`";
    osc_pattern_range(range) = "osc.pattern_range",
        "the range `{range}` in the OSC address pattern runs backwards",
        "put the smaller end first";
    osc_pattern_char(char) = "osc.pattern_char",
        "an OSC address pattern cannot have {char} there",
        "use printable ASCII without spaces or `#`, and close only the brackets that are open";
    osc_pattern_too_long(max) = "osc.pattern_too_long",
        "an OSC address pattern has at most {max} characters",
        "shorten it with `*`";
    node_topic_filter() = "node.topic_filter",
        "this is not an MQTT topic filter",
        "`+` stands for one whole level, and `#`, as the last level, for all the rest";
    emulator_path_slash() = "emulator.path_slash",
        "a route's path begins with `/`",
        "write it like `/orders/:id`";
    emulator_path_query() = "emulator.path_query",
        "a route's path has no query, so this one could never match",
        "move what follows `?` to `when`, as conditions with `on: query`";
    emulator_path_rest() = "emulator.path_rest",
        "`*` can only be the last part of a route's path",
        "use `:name` for one part in the middle";
    emulator_path_param(name) = "emulator.path_param",
        "`:{name}` in a route's path is not a name, or is used twice",
        "give each part a name of its own, of letters, digits and `_`";
}
