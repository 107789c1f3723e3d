//! The plan of one node, and of the steps that send nothing.

use wiretrial_expr::{Comparison, JsonPath, Late, Mode, NameFault, Op, check_name};

use super::{Effects, HERE, Planner, Whereabouts, millis, narrow};
use crate::experiment::document::{self, Action, ResponsePart, StepText};
use crate::experiment::plan::{Extraction, Node, Step, Test};
use crate::experiment::{codes, fields};
use crate::section::Field;

/// In characters.
const LONGEST_LOG: usize = 10_000;

impl<'a> Planner<'a> {
    /// Without their edges. A node that has a problem is left out, but not its effects.
    pub(super) fn each_node(&mut self) -> (Vec<Node>, Vec<Effects<'a>>) {
        let count = self.nodes.len();
        let (mut nodes, mut effects) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (index, node) in self.nodes.iter().enumerate() {
            self.at =
                Whereabouts { node: Some(index), span: node.span(), ..Whereabouts::default() };
            nodes.extend(self.node(node.given()));
            effects.push(std::mem::take(&mut self.effects));
        }
        (nodes, effects)
    }

    fn node(&mut self, node: &'a document::Node) -> Option<Node> {
        self.check_settings(node);
        let (kind, keys) = (node.kind(), &node.common);
        let repeat = self.repeat(&keys.repeat);
        let (retry, retry_on_status) = super::settings::retry(keys.retry.get());
        Some(Node {
            place: self.place(&HERE),
            step: self.step(node)?,
            id: node.id().to_owned(),
            type_name: kind.word,
            label: kind.about.label,
            retry,
            retry_on_status,
            repeat,
            outputs: Vec::new(),
            inputs: 0,
        })
    }

    fn step(&mut self, node: &'a document::Node) -> Option<Step> {
        use Action::*;
        self.effects.needs_response = matches!(
            node.variant,
            BranchStatus(_)
                | AssertStatus(_)
                | AssertBody(_)
                | AssertHeader(_)
                | AssertLatency(_)
                | Extract(_)
        );
        Some(match &node.variant {
            Start(_) => Step::Start,
            End(_) => Step::End,
            Fork(_) => Step::Fork,
            Join(_) => Step::Join,
            Delay(delay) => Step::Delay(millis(&delay.ms)),
            Log(log) => Step::Log(self.late(&log.message, |text| {
                fields::characters_up_to(text, LONGEST_LOG).map(str::to_owned)
            })?),
            BranchStatus(branch) => Step::BranchStatus(narrow(&branch.status)),
            BranchValue(test) => Step::BranchValue(self.test(test)?),
            Loop(it) => {
                Step::Loop { max: narrow(&it.max), until: self.optional(&it.until, Self::test)? }
            }

            Http(http) => self.http(http.request.given(), node.common.load.get())?,
            Tcp(tcp) => Step::Tcp(self.tcp(tcp)?.into()),
            Udp(udp) => Step::Udp(self.udp(udp)?.into()),
            Osc(osc) => Step::Osc(self.osc(osc)?.into()),
            Mqtt(mqtt) => Step::Mqtt(self.mqtt(mqtt)?.into()),
            WsConnect(connect) => Step::WsConnect(self.ws_connect(connect)?.into()),
            WsSend(send) => self.ws_send(send)?,
            WsClose(close) => self.ws_close(close)?,

            WaitOsc(wait) => Step::WaitOsc(self.wait_osc(wait)?.into()),
            WaitUdp(wait) => Step::WaitUdp(self.wait_udp(wait)?.into()),
            WaitMqtt(wait) => Step::WaitMqtt(self.wait_mqtt(wait)?.into()),
            WaitWs(wait) => Step::WaitWs(self.wait_ws(wait)?.into()),
            WaitHttp(wait) => Step::WaitHttp(self.wait_http(wait)?.into()),

            AssertStatus(check) => Step::AssertStatus(narrow(&check.status)),
            AssertBody(check) => Step::AssertBody {
                contains: self
                    .late(&check.contains, |text| fields::not_empty(text).map(str::to_owned))?,
            },
            AssertHeader(check) => {
                let name = self.late(&check.name, fields::header_name);
                Step::AssertHeader { contains: self.text(&check.contains)?, name: name? }
            }
            AssertLatency(check) => Step::AssertLatency(millis(&check.max_ms)),
            AssertValue(test) => Step::AssertValue(self.test(test)?),
            Extract(extract) => self.extract(extract)?,

            Emulator(node) => Step::Emulator(self.emulator(&node.emulator)?),
            EmulatorState(state) => Step::EmulatorState {
                emulator: self.reference(
                    &state.emulator,
                    "emulator",
                    codes::emulator_node_unknown,
                )?,
                down: state.down.given().then_some(*state.fault.given()),
                delay: millis(&state.delay_ms),
            },
            Impairment(relay) => Step::Impairment(self.relay(relay)?.into()),
            ImpairmentChange(change) => self.relay_change(change)?,
        })
    }

    pub(super) fn comparison(
        &mut self,
        op: &Field<Op>,
        expected: &Field<StepText>,
    ) -> Option<Late<Comparison>> {
        let op = *op.given();
        self.late(expected, move |text| Comparison::new(op, text))
    }

    fn test(&mut self, test: &document::Test) -> Option<Test> {
        let value = self.text(&test.value);
        Some(Test { comparison: self.comparison(&test.op, &test.expected)?, value: value? })
    }

    fn extract(&mut self, extract: &'a document::Extract) -> Option<Step> {
        self.effects.sets = Some(extract.variable.given());
        let variable = self.variable(&extract.variable);
        let from = self.literal(&extract.expr, |expr| match extract.from.given() {
            ResponsePart::Status => Ok(Extraction::Status),
            ResponsePart::Body => Ok(Extraction::Body),
            ResponsePart::Header => fields::header_name(expr).map(Extraction::Header),
            ResponsePart::Json => JsonPath::parse(expr).map(Extraction::Json),
            ResponsePart::Regex => fields::matcher(Mode::Regex, expr)
                .map(|matcher| Extraction::Regex { matcher, pattern: expr.to_owned() }),
        });
        Some(Step::Extract { variable: variable?, from: from? })
    }

    /// The name of a variable that the node sets.
    pub(super) fn variable(&mut self, field: &Field<String>) -> Option<String> {
        let params = self.params;
        self.literal(field, |name| match check_name(name) {
            Err(NameFault::Invalid) => Err(codes::variable_name_invalid(fields::shown(name))),
            Err(NameFault::Reserved) => Err(codes::variable_name_reserved(name)),
            Ok(()) if params.contains_key(name) => Err(codes::variable_shadows_param(name)),
            Ok(()) => Ok(name.to_owned()),
        })
    }
}
