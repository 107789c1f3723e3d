//! The plans of the steps that send.

use wiretrial_base::Diagnostic;
use wiretrial_expr::{Late, Template, hex};

use super::filling::any_text;
use super::{HERE, Planner, millis, narrow};
use crate::experiment::document::{
    self, Headers, OscLiteral, OscType, Scheme, StepText, Templated,
};
use crate::experiment::plan::{
    Auth, Broker, Header, HttpRequest, Login, MqttPublish, MqttVersion, NodeIndex, OscMessage,
    OscSend, OscValue, Payload, Publication, Step, TcpSend, Tls, UdpSend, Wait, WsConnect,
};
use crate::experiment::{codes, fields};
use crate::section::Field;

/// What is left of a control frame's 125 bytes after the close code.
const LONGEST_CLOSE_REASON: usize = 123;
const PEM_CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----";

impl<'a> Planner<'a> {
    pub(super) fn http(
        &mut self,
        request: &'a document::Request,
        load: Option<&'a document::Load>,
    ) -> Option<Step> {
        self.effects.gives_response = load.is_none();
        let request = self.request(request);
        match load {
            Some(load) => Some(Step::Load(self.load(load, request)?.into())),
            None => Some(Step::Http(request?.into())),
        }
    }

    fn request(&mut self, request: &'a document::Request) -> Option<HttpRequest> {
        let method = self.literal(&request.method, fields::method);
        let url = self.late(&request.url, fields::http_url);
        let headers = self.headers(&request.headers, codes::node_header_invalid);
        let body = match request.body.given() {
            Some(body) => self.late_of(&request.body, body, any_text).map(Some),
            None => Some(None),
        };
        let (auth, tls) = (self.auth(request.auth.given()), self.tls(&request.trust));
        Some(HttpRequest {
            method: method?,
            url: url?,
            headers: headers?,
            body: body?,
            auth: auth?,
            timeout: millis(&request.timeout_ms),
            tls: tls?,
        })
    }

    fn headers(
        &mut self,
        headers: &Field<Headers<StepText, StepText>>,
        invalid: fn() -> Diagnostic,
    ) -> Option<Vec<Header>> {
        let rows = headers.given().0.iter().map(|row| (row.0.span(), row));
        self.rows(headers.key, rows, |this, (name, value)| {
            let name = this
                .late(name, move |text| fields::optional_header_name(text).map_err(|_| invalid()));
            let value =
                this.late(value, move |text| fields::header_value(text).map_err(|_| invalid()));
            Some(Header { name: name?, value: value? })
        })
    }

    fn auth(&mut self, auth: &document::Auth) -> Option<Auth> {
        let with_login = match auth.scheme.given() {
            Scheme::None => return Some(Auth::None),
            Scheme::Bearer => {
                return self.late(&auth.token, fields::bearer_token).map(Auth::Bearer);
            }
            Scheme::Basic => Auth::Basic,
            Scheme::Digest => Auth::Digest,
        };
        let username =
            self.late(&auth.username, |text| fields::not_blank(text).map(|_| text.to_owned()));
        Some(with_login(Login { password: self.text(&auth.password)?, username: username? }))
    }

    fn tls(&mut self, trust: &document::Trust) -> Option<Tls> {
        let written =
            if trust.ca.is_written() { self.fixed(&trust.ca, any_text)? } else { String::new() };
        if written.trim().is_empty() {
            return Some(Tls::default());
        }
        if written.contains(PEM_CERTIFICATE) {
            return Some(Tls { ca: Some(written.as_bytes().into()) });
        }
        if let Some(tls) = self.trusted.get(&written) {
            return Some(tls.clone());
        }
        let pem = self.files.read_certificates(&written).and_then(|file| {
            let pem = file.text().ok().filter(|text| text.contains(PEM_CERTIFICATE));
            pem.map(|pem| pem.as_bytes().into()).ok_or_else(|| codes::node_ca_invalid(&written))
        });
        let tls = Tls { ca: Some(self.accept(&trust.ca, pem)?) };
        self.trusted.insert(written, tls.clone());
        Some(tls)
    }

    pub(super) fn tcp(&mut self, tcp: &'a document::Tcp) -> Option<TcpSend> {
        let port = narrow(&tcp.port);
        let target = self.late(&tcp.host, move |host| fields::host(host, port));
        let payload = self.text(&tcp.payload);
        let reply = self.optional(&tcp.reply, |this, reply| {
            let pattern = this.matcher(&reply.matching);
            Some(Wait { source: (), until: this.waiting(&reply.waiting)?, pattern: pattern? })
        });
        let timeout = millis(&tcp.timeout_ms);
        Some(TcpSend { target: target?, payload: payload?, timeout, reply: reply? })
    }

    pub(super) fn udp(&mut self, udp: &'a document::Udp) -> Option<UdpSend> {
        let targets = self.late(&udp.targets.target, fields::destinations);
        let text = self.late(&udp.text, |text| fields::datagram(text).map(str::to_owned));
        let reply = self.optional(&udp.reply, |this, reply| {
            let pattern = this.matcher(&reply.matching);
            this.reply(&reply.socket, pattern, &reply.waiting)
        });
        Some(UdpSend { targets: targets?, text: text?, reply: reply? })
    }

    pub(super) fn osc(&mut self, osc: &'a document::Osc) -> Option<OscSend> {
        let targets = self.late(&osc.targets.target, fields::destinations);
        let address = self.late(&osc.address, fields::osc_address);
        let args = self.items(&osc.args, |this, argument| this.osc_argument(&argument.variant));
        let reply = self.optional(&osc.reply, |this, reply| {
            let pattern = this.message_pattern(&reply.matching);
            this.reply(&reply.socket, pattern, &reply.waiting)
        });
        let message = OscMessage { address: address?, args: args? };
        Some(OscSend { targets: targets?, message, reply: reply? })
    }

    fn osc_argument(&mut self, argument: &OscLiteral) -> Option<Late<OscValue>> {
        let value = match argument {
            OscLiteral::Str(it) => {
                return self.late(&it.value, |text| fields::osc_value(OscType::Str, text));
            }
            OscLiteral::Int(it) => Ok(OscValue::Int(*it.value.given() as i32)),
            OscLiteral::Long(it) => Ok(OscValue::Long(*it.value.given())),
            OscLiteral::Float(it) => {
                fields::osc_value(OscType::Float, &format!("{:e}", it.value.given()))
            }
            OscLiteral::Double(it) => Ok(OscValue::Double(*it.value.given())),
            OscLiteral::Bool(it) => Ok(OscValue::Bool(*it.value.given())),
            OscLiteral::Blob(it) => {
                Ok(OscValue::Blob(it.value.items().map(|byte| byte.0 as u8).collect()))
            }
            OscLiteral::Nil(_) => Ok(OscValue::Nil),
        };
        self.accept(
            &HERE,
            Late::new(Template::default(), self.place(&HERE), move |_| value.clone()),
        )
    }

    pub(super) fn mqtt(&mut self, mqtt: &document::Mqtt) -> Option<MqttPublish> {
        let broker = self.broker(&mqtt.host, &mqtt.session, [&mqtt.username, &mqtt.password]);
        let (topic, payload) = (self.late(&mqtt.topic, fields::topic), self.text(&mqtt.payload));
        let (qos, retain) = (narrow(&mqtt.qos), *mqtt.retain.given());
        let message = Publication { topic: topic?, payload: payload?, qos, retain };
        Some(MqttPublish { broker: broker?, message })
    }

    pub(super) fn broker<L: Templated + Default>(
        &mut self,
        host: &Field<impl Templated>,
        session: &document::MqttSession,
        login: [&Field<L>; 2],
    ) -> Option<Broker> {
        let port = narrow(&session.port);
        let address = self.late(host, move |host| fields::host(host, port));
        let tls = self.tls(&session.trust);
        let is_given = |field: &Field<L>| field.get().is_some_and(|it| !it.text().is_empty());
        let login = if login.into_iter().any(is_given) {
            let [username, password] = login.map(|field| {
                self.late_of(field, field.get().unwrap_or(&L::default()), fields::mqtt_text)
            });
            Some(Login { username: username?, password: password? })
        } else {
            None
        };
        let tls = Some(tls?).filter(|tls| *session.tls.given() || tls.ca.is_some());
        let version = if *session.version.given() == 5 { MqttVersion::V5 } else { MqttVersion::V4 };
        Some(Broker { address: address?, login, tls, version })
    }

    pub(super) fn ws_connect(&mut self, connect: &document::WsConnect) -> Option<WsConnect> {
        let url = self.late(&connect.url, fields::ws_url);
        let headers = self.headers(&connect.headers, codes::ws_header_invalid);
        let rows = connect.protocols.fields().iter().map(|row| (row.span(), row));
        let protocols = self
            .rows(connect.protocols.key, rows, |this, row| this.literal(row, fields::ws_protocol));
        let (tls, timeout) = (self.tls(&connect.trust), millis(&connect.timeout_ms));
        Some(WsConnect { url: url?, headers: headers?, protocols: protocols?, timeout, tls: tls? })
    }

    pub(super) fn connection(&mut self, on: &document::OnConnection) -> Option<NodeIndex> {
        let index = self.reference(&on.connection, "ws_connect", codes::ws_connection_unknown)?;
        self.effects.connection = Some((index, self.mark(&on.connection)));
        Some(index)
    }

    pub(super) fn ws_send(&mut self, send: &document::WsSend) -> Option<Step> {
        let connection = self.connection(&send.on);
        let payload = if *send.binary.given() {
            Payload::Binary(self.late(&send.text, hex::parse)?)
        } else {
            Payload::Text(self.text(&send.text)?)
        };
        Some(Step::WsSend { connection: connection?, payload })
    }

    pub(super) fn ws_close(&mut self, close: &document::WsClose) -> Option<Step> {
        if !matches!(close.code.given(), 1000 | 3000..=4999) {
            self.refuse(&close.code, codes::ws_close_code(close.code.given()));
        }
        let connection = self.connection(&close.on);
        let reason = self.late(&close.reason, |text| {
            fields::bytes_up_to(text, LONGEST_CLOSE_REASON).map(str::to_owned)
        });
        Some(Step::WsClose { connection: connection?, code: narrow(&close.code), reason: reason? })
    }
}
