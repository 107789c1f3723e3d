//! What can go wrong once a broker has been reached.

wiretrial_base::codes! {
    mqtt_no_answer(target) = "mqtt.no_answer",
        "the MQTT broker at {target} did not answer in time",
        "check that the port is a broker's, and whether it expects TLS";
    mqtt_protocol(target) = "mqtt.protocol",
        "the exchange with {target} broke the rules of MQTT",
        "check that the port is a broker's, and that `tls` and `version` suit it";
    mqtt_refused(target, reason) = "mqtt.refused",
        "the MQTT broker at {target} refused: {reason}",
        "the broker's log may say more";
    mqtt_refused_protocol(target) = "mqtt.refused_protocol",
        "the MQTT broker at {target} does not speak this version",
        "set `version` to 4 for MQTT 3.1.1, or to 5";
    mqtt_refused_client_id(target) = "mqtt.refused_client_id",
        "the MQTT broker at {target} refused the client id",
        "let it accept ids that begin with `wiretrial`";
    mqtt_refused_unavailable(target) = "mqtt.refused_unavailable",
        "the MQTT broker at {target} is unavailable",
        "give the step a `retry` if it should outlast an outage";
    mqtt_refused_credentials(target) = "mqtt.refused_credentials",
        "the MQTT broker at {target} refused the user name or password",
        "check `username` and `password`";
    mqtt_refused_not_authorized(target) = "mqtt.refused_not_authorized",
        "the MQTT broker at {target} does not authorize this client",
        "check `username` and `password`, and what the broker lets that user do";
    mqtt_subscribe_refused(target, topic) = "mqtt.subscribe_refused",
        "the MQTT broker at {target} refused a subscription to `{topic}`",
        "check which topics the broker lets this user read";
}
