//! The plans of emulators.

use std::net::SocketAddr;
use std::sync::Arc;

use wiretrial_expr::{Late, Matcher, hex};

use super::filling::any_text;
use super::ports::Owner;
use super::{Planner, Whereabouts, millis, narrow};
use crate::experiment::document::{self, Protocol, Spelling, Templated};
use crate::experiment::plan::{
    Delay, Dialogue, DialogueRule, EmulatorPlan, HttpService, MessagePattern, MqttRule,
    MqttService, Order, OscMessage, OscRule, Outage, Payload, Publication, RequestPattern,
    Response, Retained, Route, Service, UdpRule,
};
use crate::experiment::{codes, fields};
use crate::section::{Choice, Field};

fn delay(timing: &document::Timing) -> Delay {
    Delay { fixed: millis(&timing.delay_ms), jitter: millis(&timing.jitter_ms) }
}

/// The value of a field that, in an emulator, was held to parameters.
fn settled<T: Clone>(late: &Late<T>) -> Option<T> {
    late.fixed().cloned()
}

impl<'a> Planner<'a> {
    pub(super) fn emulator(
        &mut self,
        field: &'a Field<document::Emulator>,
    ) -> Option<Arc<EmulatorPlan>> {
        self.at = Whereabouts { span: field.span(), is_in_emulator: true, ..self.at };
        let (keys, protocol) = (&field.given().common, &field.given().variant);
        let bind = self.literal(&keys.bind, fields::bind);
        if let Some(bind) = bind {
            let owner = Owner::Emulator { is_http: matches!(protocol, Protocol::Http(_)) };
            self.open(&keys.bind, field.given().kind().about, bind, owner);
        }
        let outage = keys.outage.get().map(|outage| Outage {
            up: millis(&outage.up_ms),
            down: millis(&outage.down_ms),
            fault: *outage.fault.given(),
        });
        let (service, name) = (self.service(protocol)?, keys.name.given().clone());
        Some(
            EmulatorPlan { name, bind: bind?, place: self.place(&keys.bind), outage, service }
                .into(),
        )
    }

    fn service(&mut self, protocol: &'a Protocol) -> Option<Service> {
        Some(match protocol {
            Protocol::Http(http) => {
                let routes = self.items(&http.routes, Self::route);
                let fallback = self.optional(&http.fallback, Self::response);
                Service::Http(HttpService { routes: routes?, fallback: fallback? })
            }
            Protocol::Osc(osc) => Service::Osc(self.items(&osc.rules, Self::osc_rule)?),
            Protocol::Udp(udp) => Service::Udp(self.items(&udp.rules, Self::udp_rule)?),
            Protocol::Tcp(tcp) => Service::Tcp {
                delimiter: *tcp.delimiter.given(),
                dialogue: self.dialogue(&tcp.dialogue)?,
            },
            Protocol::WebSocket(dialogue) => Service::WebSocket(self.dialogue(dialogue)?),
            Protocol::Mqtt(mqtt) => Service::Mqtt(self.broker_service(mqtt)?),
        })
    }

    fn route(&mut self, route: &'a document::Route) -> Option<Route> {
        let order = *route.order.given();
        let heaviest = route.responses.items().map(|response| response.weight.given()).max();
        if order == Order::Random && heaviest == Some(&0) {
            self.refuse(&route.responses, codes::emulator_weights_zero());
        }
        let pattern = self.request_pattern(&route.path, &route.matching);
        let (responses, pattern) = (self.items(&route.responses, Self::response)?, pattern?);
        let when = pattern.when.iter().map(|(part, test)| settled(part).zip(settled(test)));
        let (path, when) = (settled(&pattern.path)?, when.collect::<Option<_>>()?);
        Some(Route {
            pattern: RequestPattern { method: pattern.method, path, when },
            order,
            responses,
        })
    }

    fn response(&mut self, response: &document::Response) -> Option<Response> {
        let rows = response.headers.given().0.iter().map(|row| (row.0.span(), row));
        let headers = self.rows(response.headers.key, rows, |this, (name, value)| {
            let name = this.fixed(name, fields::optional_header_name);
            let value = this.late(value, |text| {
                fields::header_value(text).map_err(|_| codes::emulator_header_value_invalid())
            });
            Some(name?.zip(Some(value?)))
        });
        Some(Response {
            body: self.text(&response.body)?,
            status: narrow(&response.status),
            headers: headers?.into_iter().flatten().collect(),
            fault: *response.fault.given(),
            weight: narrow(&response.weight),
            delay: delay(&response.timing),
        })
    }

    fn fixed_matcher(&mut self, matching: &document::Matching) -> Option<Matcher> {
        settled(&self.matcher(matching)?)
    }

    fn return_address(&mut self, returning: &document::Returning) -> Option<Option<SocketAddr>> {
        self.fixed(&returning.to, |text| match text.trim() {
            "" => Ok(None),
            _ => fields::bind(text).map(Some).map_err(|_| {
                codes::node_target_invalid(fields::shown(text))
                    .with_help("write `IP:port`, or nothing to answer the sender")
            }),
        })
    }

    fn osc_rule(&mut self, rule: &'a document::OscRule) -> Option<OscRule> {
        let pattern = self.message_pattern(&rule.matching);
        let reply = self.optional(&rule.reply, Self::osc_answer);
        let (to, pattern) = (self.return_address(&rule.returning)?, pattern?);
        let args = pattern.args.iter().map(|(index, test)| Some((*index, settled(test)?)));
        let pattern = MessagePattern {
            address: settled(&pattern.address)?,
            args: args.collect::<Option<_>>()?,
        };
        Some(OscRule { pattern, reply: reply?, to, delay: delay(&rule.returning.timing) })
    }

    fn osc_answer(&mut self, answer: &'a document::OscAnswer) -> Option<OscMessage> {
        let address = self.late(&answer.address, fields::osc_address);
        let args = self.items(&answer.args, |this, argument| {
            let kind = *argument.r#type.given();
            this.late(&argument.value, move |text| {
                fields::osc_value(kind, text)
                    .map_err(|_| codes::emulator_arg_value(fields::shown(text), kind.word()))
            })
        });
        Some(OscMessage { address: address?, args: args? })
    }

    /// A reply of at most `most` bytes.
    fn answer(
        &mut self,
        field: &'a Field<document::Answer>,
        most: usize,
    ) -> Option<Option<Payload>> {
        self.optional(field, |this, answer| match answer.kind.given() {
            Spelling::Text => this
                .late(&answer.text, move |text| fields::bytes_up_to(text, most).map(str::to_owned))
                .map(Payload::Text),
            Spelling::Hex => this
                .late(&answer.hex, move |text| fields::bytes_up_to(hex::parse(text)?, most))
                .map(Payload::Binary),
        })
    }

    fn udp_rule(&mut self, rule: &'a document::UdpRule) -> Option<UdpRule> {
        let matcher = self.fixed_matcher(&rule.matching);
        let reply = self.answer(&rule.reply, fields::LARGEST_DATAGRAM);
        let (to, delay) = (self.return_address(&rule.returning), delay(&rule.returning.timing));
        Some(UdpRule { matcher: matcher?, reply: reply?, to: to?, delay })
    }

    fn dialogue(&mut self, dialogue: &'a document::Dialogue) -> Option<Dialogue> {
        let greeting = self.text(&dialogue.greeting);
        let rules = self.items(&dialogue.rules, |this, rule| {
            let matcher = this.fixed_matcher(&rule.matching);
            let reply = this.answer(&rule.reply, usize::MAX);
            let (close, delay) = (*rule.close.given(), delay(&rule.timing));
            Some(DialogueRule { matcher: matcher?, reply: reply?, close, delay })
        });
        let has_greeting = !dialogue.greeting.given().text().is_empty();
        Some(Dialogue { greeting: has_greeting.then_some(greeting?), rules: rules? })
    }

    fn broker_service(&mut self, mqtt: &'a document::MqttEmulator) -> Option<MqttService> {
        let username = self.fixed(&mqtt.username, fields::mqtt_text);
        let login = username.zip(self.fixed(&mqtt.password, fields::mqtt_text));
        if login.as_ref().is_some_and(|(name, password)| name.is_empty() && !password.is_empty()) {
            self.refuse(&mqtt.password, codes::emulator_mqtt_password_alone());
        }
        let retained = self.items(&mqtt.retained, |this, it| {
            let topic = this.fixed(&it.topic, fields::topic);
            let payload = this.fixed(&it.payload, any_text);
            Some(Retained { topic: topic?, payload: payload?, qos: narrow(&it.qos) })
        });
        let rules = self.items(&mqtt.rules, Self::mqtt_rule);
        let login = Some(login?).filter(|(name, _)| !name.is_empty());
        Some(MqttService { login, retained: retained?, rules: rules? })
    }

    fn mqtt_rule(&mut self, rule: &'a document::MqttRule) -> Option<MqttRule> {
        let filter = self.fixed(&rule.topic, fields::topic_filter);
        let matcher = self.fixed_matcher(&rule.matching);
        let reply = self.optional(&rule.reply, |this, it| {
            let (topic, payload) = (this.late(&it.topic, fields::topic), this.text(&it.payload));
            let (qos, retain) = (narrow(&it.qos), *it.retain.given());
            Some(Publication { topic: topic?, payload: payload?, qos, retain })
        });
        let delay = delay(&rule.timing);
        Some(MqttRule { filter: filter?, matcher: matcher?, reply: reply?, delay })
    }
}
