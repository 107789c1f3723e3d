//! What can be wrong with the document of an experiment, in the order of the stages that find it.

wiretrial_base::codes! {
    file_too_large(limit) = "file.too_large",
        "the file is larger than {limit}",
        "move large texts into parameters, or split the experiment";
    file_json_invalid(line, column) = "file.json_invalid",
        "the syntax, a key or a value's type is wrong at line {line}, column {column}",
        "`wiretrial nodes` lists the keys of each type of node";
    key_unknown() = "key.unknown",
        "a map has a key that the format does not know there",
        "check its spelling, and whether it belongs one level further in or out";
    doc_version_unsupported(version, supported) = "doc.version_unsupported",
        "the file has version {version}, and versions 1 to {supported} can be read",
        "write `version: {supported}`, or use a newer wiretrial for a newer file";
    params_too_many(max) = "params.too_many",
        "there are more than {max} parameters",
        "put values that belong together in one parameter, as JSON";
    param_too_large(name, max) = "param.too_large",
        "the value of the parameter `{name}` is longer than {max} bytes",
        "write the text in the field that uses it";
    profiles_too_many(max) = "profiles.too_many",
        "there are more than {max} profiles",
        "remove some, and give their values with `--param` or `--matrix`";
    profile_values_too_many(max) = "profile.values_too_many",
        "the profile has more than {max} values",
        "keep only the values of parameters that exist";
    seed_range(max) = "seed.range",
        "the seed is above {max}",
        "use a smaller one, or none for a fresh seed in each run";
    doc_node_count(max) = "doc.node_count",
        "an experiment has from 1 to {max} nodes",
        "begin with a `start` and an `end`; `repeat` and `loop` do the work of many nodes";
    doc_node_id_empty() = "doc.node_id_empty",
        "the node's id is blank",
        "give it a short name, by which edges and reports refer to it";
    doc_node_id_too_long(max) = "doc.node_id_too_long",
        "the node's id has more than {max} characters",
        "give it a short one: every event of the node repeats it";
    doc_node_id_duplicate(id) = "doc.node_id_duplicate",
        "two nodes have the id `{id}`",
        "rename one of them";
    doc_position_invalid() = "doc.position_invalid",
        "a node's position cannot be negative",
        "write 0 or more, or leave `x` and `y` out";
    doc_start_end_count(starts, ends) = "doc.start_end_count",
        "an experiment has one `start` node and one `end` node, not {starts} and {ends}",
        "begin with a node of `type: start`, and lead every path to one of `type: end`";
    doc_connection_invalid(from, to) = "doc.connection_invalid",
        "the edge from `{from}` to `{to}` does not join two nodes",
        "name two different nodes by their ids";
    doc_port_invalid(port) = "doc.port_invalid",
        "no node has an output `{port}`",
        "`wiretrial nodes` lists the outputs of each type";
    doc_connection_duplicate(from, to) = "doc.connection_duplicate",
        "the edge from `{from}` to `{to}` is written twice",
        "keep one";

    doc_name_required() = "doc.name_required",
        "the experiment's name is blank",
        "give it one: runs are listed under it";
    param_name_invalid(name) = "param.name_invalid",
        "`{name}` cannot be the name of a parameter",
        "use letters, digits and `_`, and do not begin with a digit";
    param_name_reserved(name) = "param.name_reserved",
        "`{name}` has a meaning of its own in templates",
        "give the parameter another name";
    param_duplicate(name) = "param.duplicate",
        "two parameters are called `{name}`",
        "keep one, and put other values for it in profiles";
    profile_name_invalid(max) = "profile.name_invalid",
        "a profile's name has from 1 to {max} characters",
        "use a short one, such as `staging`";
    profile_duplicate(name) = "profile.duplicate",
        "two profiles are called `{name}`",
        "rename one of them";
    profile_unknown_param(profile, name) = "profile.unknown_param",
        "the profile `{profile}` sets `{name}`, which is not a parameter",
        "add it to `params`, or remove it here";
    profile_active_missing(name) = "profile.active_missing",
        "there is no profile `{name}`",
        "add it to `profiles`, or choose none";
    run_override_unknown(name) = "run.override_unknown",
        "a value is given for `{name}`, which is not a parameter",
        "add it to `params`, or leave the value out";

    node_required() = "node.required",
        "this field must not be blank",
        "give it a value; if it has a template, give that parameter or variable one";
    node_range(key, min, max, value) = "node.range",
        "`{key}` must be from {min} to {max}, not {value}",
        "choose a value in that range";
    node_too_long(max, unit) = "node.too_long",
        "this field has more than {max} {unit}",
        "shorten it; what its templates are filled with counts too";
    node_url_invalid(value) = "node.url_invalid",
        "`{value}` is not an HTTP URL",
        "begin with `http://` or `https://`, as in `http://127.0.0.1:8080/health`";
    node_method_invalid(value) = "node.method_invalid",
        "`{value}` is not an HTTP method",
        "write one word, such as `GET` or `POST`";
    node_header_invalid() = "node.header_invalid",
        "the header cannot be sent",
        "a name has no spaces or colons, and a value no line break or other control character";
    node_bind_invalid(value) = "node.bind_invalid",
        "`{value}` is not an address to listen on",
        "write an IP address and a port, such as `127.0.0.1:9001`; only a `reply` may have port 0";
    node_group_invalid(value) = "node.group_invalid",
        "`{value}` is not a multicast group that this socket can join",
        "write an address such as `239.1.2.3`, without a port and of the same family as `bind`";
    node_target_invalid(value) = "node.target_invalid",
        "`{value}` is not a destination",
        "write `host:port`, `IP:port` or `[IPv6]:port`, with a port from 1 to 65535";
    node_osc_address(value) = "node.osc_address",
        "`{value}` is not an OSC address",
        "begin with `/`, as in `/light/1/level`";
    node_arg_invalid(value, kind) = "node.arg_invalid",
        "`{value}` cannot be sent as an OSC `{kind}`",
        "change the value, or choose a type that can hold it";
    node_topic_wildcard(value) = "node.topic_wildcard",
        "`{value}` is not a topic to publish on",
        "leave out `+`, `#` and NUL: wildcards are for subscribing";
    node_ca_invalid(file) = "node.ca_invalid",
        "`{file}` holds no certificate in PEM form",
        "name a file with the line `-----BEGIN CERTIFICATE-----`; `openssl x509` makes one";
    node_rules_too_many(max) = "node.rules_too_many",
        "there are more than {max} rules on the arguments",
        "check the rest with `assert_value`";
    node_params_only() = "node.params_only",
        "this field is needed before the run starts, so it can use only parameters",
        "write the value itself, or declare it under `params`";
    node_cannot_be_tried(kind) = "node.cannot_be_tried",
        "a node of the type {kind} cannot be tried by itself",
        "run the experiment; only sends and waits can be tried";
    node_count_required() = "node.count_required",
        "`distinct` compares the messages that `count` collects, and there is no `count`",
        "say how many messages must come";
    node_each_with_count() = "node.each_with_count",
        "`each` and `count` both say how many replies must come",
        "keep one";
    node_retry_unsupported(kind) = "node.retry_unsupported",
        "`{kind}` cannot be retried",
        "`retry` is for actions and waits; put a `loop` around a request and its check";
    node_on_status_unsupported(kind) = "node.on_status_unsupported",
        "`{kind}` has no HTTP status to retry on",
        "remove `on_status`: it is for `http`";
    node_repeat_unsupported(kind) = "node.repeat_unsupported",
        "`{kind}` cannot be repeated",
        "`repeat` is for nodes that send; use a `loop` for others";
    node_repeat_too_long(max) = "node.repeat_too_long",
        "the pauses of this repeat can add up to more than {max}",
        "lower `count`, `interval_ms` or `jitter_ms`";
    node_repeat_too_many(max) = "node.repeat_too_many",
        "this repeat could send more than {max} times",
        "lower `duration_ms`, or raise `interval_ms`";
    node_load_unsupported(kind) = "node.load_unsupported",
        "`{kind}` cannot be put under load",
        "`load` is for `http`; use `repeat` for other sends";
    node_load_alone() = "node.load_alone",
        "`load` does not go with `retry` or `repeat`",
        "remove them: a load sends many requests and counts those that fail";
    load_steps_out_of_range(max) = "load.steps_out_of_range",
        "the last step's rate is not from 0 to {max} requests a second",
        "change `from`, `step` or `steps`";
    load_too_long(max) = "load.too_long",
        "the steps last more than {max} in all",
        "lower `steps` or `every_ms`";
    load_spike_outside() = "load.spike_outside",
        "the spike does not end within the load's duration",
        "keep `at_ms` plus `spike_ms` within `duration_ms`";
    load_nothing_planned() = "load.nothing_planned",
        "the load's rate is zero throughout",
        "raise the rate at its start or its end";
    load_thresholds_too_many(max) = "load.thresholds_too_many",
        "the load has more than {max} thresholds",
        "keep the strictest for each metric";
    load_threshold_value() = "load.threshold_value",
        "a threshold's value cannot be negative",
        "write 0 or more";
    ws_url_invalid(value) = "ws.url_invalid",
        "`{value}` is not a WebSocket URL",
        "begin with `ws://` or `wss://`, as in `ws://127.0.0.1:9001/echo`";
    ws_header_invalid() = "ws.header_invalid",
        "the header cannot be sent in a WebSocket handshake",
        "a name has no spaces or colons, and a value no line break or other control character";
    ws_protocol_invalid(value) = "ws.protocol_invalid",
        "`{value}` is not the name of a subprotocol",
        "write each as an item of its own, without spaces or commas";
    ws_close_code(code) = "ws.close_code",
        "a client cannot close with the code {code}",
        "use 1000, or one from 3000 to 4999";
    impair_wrong_protocol(key, protocol) = "impair.wrong_protocol",
        "`{key}` has no meaning in a {protocol} relay",
        "remove it; a link in a scenario loses, damages and reorders the packets of any protocol";
    emulator_rules_too_many(max) = "emulator.rules_too_many",
        "an emulator has at most {max} routes, rules or retained messages",
        "let one pattern stand for several, or add an emulator";
    emulator_response_required() = "emulator.response_required",
        "the route has no response",
        "add one to `responses`, such as `{ status: 204 }`";
    emulator_responses_too_many(max) = "emulator.responses_too_many",
        "the route has more than {max} responses",
        "let a template make the difference between them";
    emulator_conditions_too_many(max) = "emulator.conditions_too_many",
        "there are more than {max} conditions",
        "keep those that tell this request from others";
    emulator_headers_too_many(max) = "emulator.headers_too_many",
        "the response has more than {max} headers",
        "keep those that the client reads";
    emulator_header_value_invalid() = "emulator.header_value_invalid",
        "the value of a response's header cannot be sent",
        "remove its line breaks and other control characters";
    emulator_args_too_many(max) = "emulator.args_too_many",
        "the reply has more than {max} arguments",
        "send fewer, or pack them in a blob";
    emulator_arg_value(value, kind) = "emulator.arg_value",
        "`{value}` cannot be sent as an OSC `{kind}`",
        "a `bool` is `true` or `false`, a `blob` is written in hex, and an `int` has 32 bits";
    emulator_weights_zero() = "emulator.weights_zero",
        "every response of a route in random order has the weight 0",
        "give at least one a weight";
    emulator_params_only() = "emulator.params_only",
        "this field of an emulator can use only parameters",
        "write the value itself, or give it as a parameter; only replies can read `request`";
    emulator_name_unknown(name) = "emulator.name_unknown",
        "an emulator does not know `{name}`",
        "a reply can read `request`, parameters, built-ins and generators";
    emulator_secret_unsupported(name) = "emulator.secret_unsupported",
        "an emulator cannot use the secret `{name}`",
        "use a parameter with a made-up value";
    emulator_mqtt_password_alone() = "emulator.mqtt_password_alone",
        "the broker has a password but no user name",
        "add `username`, or remove `password`";
    doc_too_large(limit) = "doc.too_large",
        "the fields have more than {limit} in all once the parameters are filled in",
        "use the long parameters less often";

    emulator_bind_taken(bind, other) = "emulator.bind_taken",
        "`{other}` also listens on the port of {bind}",
        "give one of them another port";
    impair_bind_taken(bind, other) = "impair.bind_taken",
        "`{other}` also listens on the port of {bind}",
        "let the relay listen on a port of its own, and point the sender there";
    impair_loop(target) = "impair.loop",
        "what this relay sends to {target} comes back to it",
        "point `target` at the service, or at a relay that leads there";
    impair_relay_unknown(id) = "impair.relay_unknown",
        "`{id}` is not the id of an `impairment` node",
        "add such a node, and write its id here";
    emulator_node_unknown(id) = "emulator.node_unknown",
        "`{id}` is not the id of an `emulator` node",
        "add such a node, and write its id here";
    ws_connection_unknown(id) = "ws.connection_unknown",
        "`{id}` is not the id of a `ws_connect` node",
        "add such a node, and write its id here";

    graph_start_input(from) = "graph.start_input",
        "an edge leads from `{from}` into the start",
        "let nothing come before the start; use a `loop` to go round again";
    graph_port_unexpected(port, kind) = "graph.port_unexpected",
        "`{kind}` has no output `{port}`",
        "remove the edge, or give it a `port` that the node has";
    graph_outputs_required(id, port) = "graph.outputs_required",
        "the output `{port}` of `{id}` leads nowhere",
        "add `{ from: {id}, port: {port}, to: … }` to `edges`";
    loop_no_return(id) = "loop.no_return",
        "the body of the loop `{id}` never leads back to it",
        "add an edge from the body's last node to `{id}`";
    loop_body_unsupported(id, kind) = "loop.body_unsupported",
        "the body of the loop `{id}` cannot hold a `{kind}`",
        "move it out: a body has no start, end, fork, join or other loop";
    loop_body_parallel(id) = "loop.body_parallel",
        "an output has two edges in the body of the loop `{id}`",
        "put the nodes one after the other";
    loop_body_leaves(id, to) = "loop.body_leaves",
        "the edge to `{to}` leaves the body of the loop `{id}`",
        "lead back to `{id}`, and let its `until` end the loop";
    loop_body_entered(id, from) = "loop.body_entered",
        "the edge from `{from}` enters the body of the loop `{id}`",
        "lead it to `{id}` itself";
    graph_cycle(from, to) = "graph.cycle",
        "the edge from `{from}` to `{to}` closes a circle",
        "use a `loop` node to go round again";
    graph_unreachable(id) = "graph.unreachable",
        "no path leads from the start to `{id}`",
        "add an edge to it, or remove it";
    ws_connection_after(id) = "ws.connection_after",
        "no path leads from `{id}` to here, so the connection is not open yet",
        "put this node after `{id}`";
    graph_needs_http() = "graph.needs_http",
        "this node reads the last HTTP response, and a path reaches it without one",
        "put an `http` node without `load` before it, on every path";

    variable_name_invalid(name) = "variable.name_invalid",
        "`{name}` cannot be the name of a variable",
        "use letters, digits and `_`, and do not begin with a digit";
    variable_name_reserved(name) = "variable.name_reserved",
        "`{name}` has a meaning of its own in templates",
        "give the variable another name";
    variable_shadows_param(name) = "variable.shadows_param",
        "the variable `{name}` would hide the parameter of that name",
        "rename one of them";
    name_unknown(name) = "name.unknown",
        "`{name}` is neither a parameter nor a variable that an earlier step sets",
        "add it to `params`, or set it with `extract` or a wait";
    name_not_on_every_path(name) = "name.not_on_every_path",
        "only some of the paths to here set `{name}`",
        "set it on the others too; a wait sets its variable only on `matched`";
}
