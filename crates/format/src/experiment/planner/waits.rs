//! The plans of waits and replies, and of the patterns that emulators share with them.

use std::net::SocketAddr;

use wiretrial_base::Diagnostic;
use wiretrial_expr::{JsonPath, Late, Matcher, OscPattern};

use super::ports::Owner;
use super::{Planner, millis, narrow};
use crate::experiment::document::{self, Counting, On, Templated, Waiting};
use crate::experiment::plan::{
    LateMessagePattern, LateRequestPattern, Listener, MqttSubscription, NodeIndex, Reply,
    RequestPart, Transport, Until, Wait,
};
use crate::experiment::{codes, fields};
use crate::section::Field;

impl<'a> Planner<'a> {
    pub(super) fn matcher(&mut self, matching: &document::Matching) -> Option<Late<Matcher>> {
        let mode = *matching.mode.given();
        self.late(&matching.pattern, move |pattern| fields::matcher(mode, pattern))
    }

    pub(super) fn message_pattern(
        &mut self,
        matching: &'a document::OscMatching,
    ) -> Option<LateMessagePattern> {
        let address =
            self.late(&matching.address, |text| OscPattern::parse(fields::not_blank(text)?));
        let args = self.items(&matching.args, |this, rule| {
            Some((narrow(&rule.index), this.comparison(&rule.op, &rule.value)?))
        });
        Some(LateMessagePattern { address: address?, args: args? })
    }

    pub(super) fn request_pattern(
        &mut self,
        path: &Field<impl Templated>,
        matching: &'a document::RequestMatching,
    ) -> Option<LateRequestPattern> {
        let method = self.literal(&matching.method, fields::method_pattern);
        let path = self.late(path, fields::route_path);
        let when = self.items(&matching.when, |this, condition| {
            let on = *condition.on.given();
            let part = this.late(&condition.name, move |name| match on {
                On::Header => fields::header_name(name).map(RequestPart::Header),
                On::Query => fields::not_empty(name).map(|key| RequestPart::Query(key.to_owned())),
                On::Body => Ok(RequestPart::Body),
                On::Json => JsonPath::parse(name).map(RequestPart::Json),
            });
            part.zip(this.comparison(&condition.op, &condition.value))
        });
        Some(LateRequestPattern { method: method?, path: path?, when: when? })
    }

    pub(super) fn waiting(&mut self, waiting: &'a Waiting) -> Option<Until> {
        self.until(&waiting.timeout_ms, &waiting.variable, &waiting.counting)
    }

    fn until(
        &mut self,
        timeout_ms: &Field<u64>,
        variable: &'a Field<String>,
        counting: &'a Counting,
    ) -> Option<Until> {
        let count = counting.count.copied();
        self.effects.sets = Some(variable.given().as_str()).filter(|_| count != Some(0));
        let variable = self.variable(variable);
        let distinct = self.optional(&counting.distinct, |this, path| {
            let counted = count.ok_or_else(codes::node_count_required);
            this.accept(&counting.distinct, counted.and_then(|_| JsonPath::parse(path)))
        });
        Some(Until { timeout: millis(timeout_ms), variable: variable?, count, distinct: distinct? })
    }

    /// A `bind` that is itself a multicast address joins that group.
    fn udp_listener(
        &mut self,
        bind: &Field<String>,
        parse: fn(&str) -> Result<SocketAddr, Diagnostic>,
        joining: &'a document::Joining,
    ) -> Option<Listener> {
        let address = self.literal(bind, parse)?;
        self.open(bind, Transport::Udp, address, Owner::Wait);
        let group = self.optional(&joining.group, |this, group| {
            this.accept(&joining.group, fields::group(group, address))
        })?;
        let group = group.or(Some(address.ip()).filter(|ip| ip.is_multicast()));
        Some(Listener { bind: address, group, place: self.place(bind) })
    }

    pub(super) fn reply<P>(
        &mut self,
        socket: &'a document::ReplySocket,
        pattern: Option<P>,
        waiting: &'a Waiting,
    ) -> Option<Reply<P>> {
        let each = *socket.each.given();
        if each && waiting.counting.count.is_written() {
            self.refuse(&socket.each, codes::node_each_with_count());
        }
        let source = self.udp_listener(&socket.bind, fields::bind_any_port, &socket.joining);
        Some(Reply { wait: self.wait(source, pattern, waiting)?, each })
    }

    fn wait<S, P>(
        &mut self,
        source: Option<S>,
        pattern: Option<P>,
        waiting: &'a Waiting,
    ) -> Option<Wait<S, P>> {
        Some(Wait { until: self.waiting(waiting)?, source: source?, pattern: pattern? })
    }

    pub(super) fn wait_osc(
        &mut self,
        wait: &'a document::WaitOsc,
    ) -> Option<Wait<Listener, LateMessagePattern>> {
        let source = self.udp_listener(&wait.socket.bind, fields::bind, &wait.socket.joining);
        let pattern = self.message_pattern(&wait.matching);
        self.wait(source, pattern, &wait.waiting)
    }

    pub(super) fn wait_udp(
        &mut self,
        wait: &'a document::WaitUdp,
    ) -> Option<Wait<Listener, Late<Matcher>>> {
        let source = self.udp_listener(&wait.socket.bind, fields::bind, &wait.socket.joining);
        let pattern = self.matcher(&wait.matching);
        self.wait(source, pattern, &wait.waiting)
    }

    pub(super) fn wait_mqtt(
        &mut self,
        wait: &'a document::WaitMqtt,
    ) -> Option<Wait<MqttSubscription, Late<Matcher>>> {
        let broker = self.broker(&wait.host, &wait.session, [&wait.username, &wait.password]);
        let filter = self.fixed(&wait.topic, fields::topic_filter);
        let qos = narrow(&wait.qos);
        let source =
            broker.zip(filter).map(|(broker, filter)| MqttSubscription { broker, filter, qos });
        let pattern = self.matcher(&wait.matching);
        self.wait(source, pattern, &wait.waiting)
    }

    pub(super) fn wait_ws(
        &mut self,
        wait: &'a document::WaitWs,
    ) -> Option<Wait<NodeIndex, Late<Matcher>>> {
        let (source, pattern) = (self.connection(&wait.on), self.matcher(&wait.matching));
        self.wait(source, pattern, &wait.waiting)
    }

    pub(super) fn wait_http(
        &mut self,
        wait: &'a document::WaitHttp,
    ) -> Option<Wait<Listener, LateRequestPattern>> {
        let pattern = self.request_pattern(&wait.path, &wait.matching);
        let until = self.until(&wait.timeout_ms, &wait.variable, &wait.counting);
        let bind = self.literal(&wait.bind, fields::bind)?;
        self.open(&wait.bind, Transport::Tcp, bind, Owner::Wait);
        let source = Listener { bind, group: None, place: self.place(&wait.bind) };
        Some(Wait { source, pattern: pattern?, until: until? })
    }
}
