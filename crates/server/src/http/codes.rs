//! Why the server does not start, or does not take a request.

wiretrial_base::codes! {
    api_busy(max) = "api.busy",
        "the server has {max} event sockets open already",
        "close some of the editor's tabs";
    api_fault() = "api.fault",
        "the server failed while it answered",
        "this is a bug in wiretrial; please report it, with what the server printed";
    api_method(method, path) = "api.method",
        "{path} does not take {method}",
        "/api/openapi.json lists the paths and their methods";
    api_not_found(path) = "api.not_found",
        "there is nothing at {path}",
        "/api/openapi.json lists the paths of the API";
    api_request_invalid(cause) = "api.request_invalid",
        "cannot read the request: {cause}",
        "/api/openapi.json says what each path takes";
    api_run_invalid(cause) = "api.run_invalid",
        "cannot read what to run: {cause}",
        "send a JSON object with `document`, `text` or `template`, and at will `file`, `overrides`, `profile`, `seed`, `timeout` and `steps`";
    api_too_large(max) = "api.too_large",
        "the request's body is larger than {max}",
        "send less at once";
    auth_host(host) = "auth.host",
        "this server does not answer to the host {host}",
        "reach it as `localhost`, or start it with `--allowed-host` and the name that you use";
    auth_origin(origin) = "auth.origin",
        "a page of {origin} may not use this server",
        "open the editor at the server's own address; a proxy must pass `Host` on unchanged";
    auth_required() = "auth.required",
        "the server's token is missing or wrong",
        "open the link that `wiretrial serve` printed, or send the token as `Authorization: Bearer …`";
    command_json_required() = "command.json_required",
        "the request's body must be JSON",
        "send it with `Content-Type: application/json`";
    file_not_offered(path) = "file.not_found",
        "there is no report, export or capture at {path}",
        "use a path that the server gave; links, and files of more than 256 MiB, are not sent";
    serve_listen(address, cause) = "serve.listen",
        "cannot listen on {address}: {cause}",
        "if a server is running there already, use that one; else choose another port with `--listen`";
    token_invalid(source, min) = "token.invalid",
        "{source} is not a token",
        "a token has at least {min} characters of ASCII, and no spaces";
    token_unreadable(path, cause) = "token.unreadable",
        "cannot read the token in {path}: {cause}",
        "name a file that holds only the token";
}
