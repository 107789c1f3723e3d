//! Chooses the response to a request.

use std::cell::{OnceCell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;

use http::header::RETRY_AFTER;
use serde_json::json;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::Purpose;
use wiretrial_format::experiment::plan::{
    Fault, HttpService, Order, RequestPattern, Response, ResponseFault,
};

use super::reply::{Asker, Date, Reply};
use super::request::{Incoming, RequestView};
use crate::emulator::core::{Core, Down, Hit};
use crate::emulator::link::Turn;
use crate::emulator::note::Note;

/// How long the fault `timeout` keeps a client waiting.
const SILENCE: Time = Time::from_secs(120);
const BODY_CHARACTERS_IN_FRAME: usize = 2000;

pub(super) struct Router {
    pub core: Rc<Core>,
    routes: Vec<Route>,
    fallback: Option<Choice>,
    no_route: Reply,
    /// Where replies with templates are filled in, one after another.
    scratch: RefCell<Reply>,
    date: RefCell<Date>,
}

struct Route {
    pattern: RequestPattern,
    order: Order,
    choices: Vec<Choice>,
}

struct Choice {
    response: Response,
    has_templates: bool,
    /// Without templates, its reply from its first use on.
    fixed: OnceCell<Reply>,
}

impl Choice {
    fn new(response: Response) -> Self {
        let is_fixed = response.body.fixed().is_some()
            && response.headers.iter().all(|(_, value)| value.fixed().is_some());
        Self { response, has_templates: !is_fixed, fixed: OnceCell::new() }
    }
}

/// All that is decided about a request.
#[derive(Default)]
struct Decision<'a> {
    /// Without one, the connection is closed after the delay.
    reply: Option<&'a Reply>,
    delay: Time,
    rule: Option<usize>,
    fault: Option<&'static str>,
    down: bool,
    error: Option<&'a Diagnostic>,
}

impl Decision<'_> {
    fn timeout() -> Self {
        Self { delay: SILENCE, fault: Some("timeout"), ..Self::default() }
    }

    fn reset(delay: Time) -> Self {
        Self { delay, fault: Some("reset"), ..Self::default() }
    }
}

/// A request, and where its response goes.
struct Call<'a> {
    from: SocketAddr,
    /// `None` if not even its head could be read.
    request: Option<&'a Incoming<'a>>,
    asker: Asker,
    out: &'a mut Vec<u8>,
}

impl Router {
    pub(super) fn new(core: Rc<Core>, service: HttpService) -> Self {
        let routes = service.routes.into_iter().map(|route| Route {
            pattern: route.pattern,
            order: route.order,
            choices: route.responses.into_iter().map(Choice::new).collect(),
        });
        Self {
            core,
            routes: routes.collect(),
            fallback: service.fallback.map(Choice::new),
            no_route: Reply::error(404, &json!({ "error": "no_route" })),
            scratch: RefCell::default(),
            date: RefCell::default(),
        }
    }

    /// Counts a whole request, and appends its response to `out`.
    pub(super) fn answer(&self, request: &Incoming, asker: Asker, out: &mut Vec<u8>) -> Turn {
        let core = &*self.core;
        if let Some(observer) = &core.observers.borrow().request {
            observer(request.to_request());
        }
        let call = Call { from: request.from, request: Some(request), asker, out };
        if let Some(down) = core.down() {
            return self.answer_while_down(call, down);
        }
        if let Some(index) = self.routes.iter().position(|it| request.matches(&it.pattern)) {
            let (route, hit) = (&self.routes[index], core.hit(index));
            let view = RequestView { request, route: Some(&route.pattern.path) };
            return self.answer_by(call, self.choose(route, hit), hit, &view);
        }
        let hit = core.miss();
        match &self.fallback {
            Some(choice) => {
                self.answer_by(call, choice, hit, &RequestView { request, route: None })
            }
            None => self.conclude(call, self.own(&self.no_route)),
        }
    }

    /// Counts a request that cannot be taken, appends its refusal to `out`, and closes.
    #[cold]
    pub(super) fn refuse(
        &self,
        from: SocketAddr,
        request: Option<&Incoming>,
        status: u16,
        problem: Diagnostic,
        out: &mut Vec<u8>,
    ) -> Turn {
        self.core.count_unreadable();
        self.fail(Call { from, request, asker: Asker::default(), out }, status, &problem, None)
    }

    fn choose<'a>(&self, route: &'a Route, hit: Hit) -> &'a Choice {
        let (earlier, count) = (hit.number - 1, route.choices.len() as u64);
        let index = match route.order {
            Order::Sequence => earlier.min(count - 1),
            Order::Cycle => earlier % count,
            Order::Random => {
                let sums = route.choices.iter().scan(0, |sum, choice| {
                    *sum += u64::from(choice.response.weight);
                    Some(*sum)
                });
                let total = sums.clone().last().unwrap_or(0);
                let drawn = self.core.draws(Purpose::Pick, hit).below(total);
                sums.take_while(|&sum| sum <= drawn).count() as u64
            }
        };
        &route.choices[index as usize]
    }

    fn answer_by(&self, call: Call, choice: &Choice, hit: Hit, request: &RequestView) -> Turn {
        let (response, rule) = (&choice.response, hit.rule);
        let delay = self.core.delay(hit, response.delay);
        let fault = match response.fault {
            ResponseFault::None => None,
            ResponseFault::Malformed => Some("malformed"),
            ResponseFault::Timeout => {
                return self.conclude(call, Decision { rule, ..Decision::timeout() });
            }
            ResponseFault::Reset => {
                return self.conclude(call, Decision { rule, ..Decision::reset(delay) });
            }
        };
        let decision = Decision { delay, rule, fault, ..Decision::default() };
        if let Some(reply) = choice.fixed.get() {
            return self.conclude(call, Decision { reply: Some(reply), ..decision });
        }
        let mut scratch = self.scratch.borrow_mut();
        if let Err(problem) = self.core.fill(hit, request, |it| scratch.fill(response, it)) {
            return self.fail(call, 500, &problem, rule);
        }
        let reply = match choice.has_templates {
            true => &*scratch,
            false => choice.fixed.get_or_init(|| scratch.clone()),
        };
        self.conclude(call, Decision { reply: Some(reply), ..decision })
    }

    #[cold]
    fn answer_while_down(&self, call: Call, down: Down) -> Turn {
        self.core.count_down();
        let mut reply = Reply::error(503, &json!({ "error": "unavailable" }));
        if let Some(left) = down.left {
            reply.add(&RETRY_AFTER, &left.0.div_ceil(Time::from_secs(1).0).into());
        }
        let decision = match down.fault {
            Fault::Unavailable => Decision { fault: Some("unavailable"), ..self.own(&reply) },
            Fault::Reset => Decision::reset(Time::ZERO),
            Fault::Timeout => Decision::timeout(),
        };
        self.conclude(call, Decision { down: true, ..decision })
    }

    #[cold]
    fn fail(&self, call: Call, status: u16, problem: &Diagnostic, rule: Option<usize>) -> Turn {
        let body = json!({ "error": problem.code, "message": problem.message });
        let reply = Reply::error(status, &body);
        self.conclude(call, Decision { rule, error: Some(problem), ..self.own(&reply) })
    }

    /// To send a reply that no route wrote.
    fn own<'a>(&self, reply: &'a Reply) -> Decision<'a> {
        Decision { reply: Some(reply), delay: self.core.extra_delay.get(), ..Decision::default() }
    }

    fn conclude(&self, call: Call, decision: Decision) -> Turn {
        let (core, Decision { reply, delay, rule, fault, down, error }) = (&self.core, decision);
        let closes = reply.is_none_or(|reply| {
            reply.write(call.asker, self.date.borrow_mut().at(core.host().unix_ms()), call.out)
        });
        let detail = |reply: &Reply| {
            let body = core.context.secrets.excerpt(reply.text(), BODY_CHARACTERS_IN_FRAME);
            format!("{}\n{body}", reply.head().replace("\r\n", "\n"))
        };
        core.tell(call.from, || Note {
            request: call.request.map(Incoming::line).unwrap_or_default(),
            rule,
            reply: reply.map(Reply::summary).unwrap_or_default(),
            status: reply.map(|reply| reply.status),
            fault,
            down,
            delay,
            error: error.cloned(),
            detail: reply.filter(|_| core.context.is_capturing()).map(detail),
            ..Note::default()
        });
        Turn { delay, closes }
    }
}
