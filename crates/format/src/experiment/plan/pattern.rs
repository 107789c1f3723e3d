//! What a wait looks for, and what an emulator's rule answers.
//!
//! A rule's pattern is fixed in the plan. A wait's may hold variables, and is filled in to give the
//! same type.

use http::{HeaderName, Method};
use wiretrial_base::Diagnostic;
use wiretrial_expr::{Comparison, Filling, JsonPath, Late, OscPattern, RoutePath};

#[derive(Clone, Debug)]
pub struct MessagePattern {
    pub address: OscPattern,
    /// All must hold, each for the argument at its index.
    pub args: Vec<(usize, Comparison)>,
}

#[derive(Clone, Debug)]
pub struct LateMessagePattern {
    pub address: Late<OscPattern>,
    pub args: Vec<(usize, Late<Comparison>)>,
}

impl LateMessagePattern {
    pub fn fill(&self, filling: &mut Filling) -> Result<MessagePattern, Diagnostic> {
        let address = self.address.fill(filling)?.into_owned();
        let args =
            self.args.iter().map(|(index, rule)| Ok((*index, rule.fill(filling)?.into_owned())));
        Ok(MessagePattern { address, args: args.collect::<Result<_, Diagnostic>>()? })
    }
}

#[derive(Clone, Debug)]
pub struct RequestPattern {
    /// `None` takes any. `GET` also takes `HEAD`.
    pub method: Option<Method>,
    pub path: RoutePath,
    /// All must hold. A part that is absent or null compares as empty text.
    pub when: Vec<(RequestPart, Comparison)>,
}

#[derive(Clone, Debug)]
pub enum RequestPart {
    Header(HeaderName),
    Query(String),
    Body,
    Json(JsonPath),
}

#[derive(Clone, Debug)]
pub struct LateRequestPattern {
    pub method: Option<Method>,
    pub path: Late<RoutePath>,
    pub when: Vec<(Late<RequestPart>, Late<Comparison>)>,
}

impl LateRequestPattern {
    pub fn fill(&self, filling: &mut Filling) -> Result<RequestPattern, Diagnostic> {
        let path = self.path.fill(filling)?.into_owned();
        let when = self.when.iter().map(|(part, comparison)| {
            Ok((part.fill(filling)?.into_owned(), comparison.fill(filling)?.into_owned()))
        });
        let when = when.collect::<Result<_, Diagnostic>>()?;
        Ok(RequestPattern { method: self.method.clone(), path, when })
    }
}
