//! The nodes that look at the last response or at a value: checks, extraction and two-way branches.

use std::rc::Rc;

use http::HeaderName;
use serde_json::Value as Json;
use wiretrial_base::Time;
use wiretrial_expr::{Filling, Late, Secrets, json_text};
use wiretrial_format::experiment::plan::{Extraction, Port, Test};
use wiretrial_protocol::http::Response;
use wiretrial_record::experiment::{Message, message};

use super::Done;
use crate::experiment::branch::Branch;
use crate::experiment::{Result, codes, excerpt};

pub(in crate::experiment) struct Checker<'a> {
    pub branch: &'a Branch<'a>,
    pub secrets: &'a Secrets,
}

impl Checker<'_> {
    pub(super) fn branch_on_status(&self, expected: u16) -> Result<Done<'static>> {
        Ok(match self.response()?.status {
            status if status == expected => Done::new(message::yes(status)).by(Port::Yes),
            status => Done::new(message::no(status)).by(Port::No),
        })
    }

    pub(super) fn branch_on_value(
        &self,
        test: &Test,
        filling: &mut Filling,
    ) -> Result<Done<'static>> {
        let (holds, [value, op, expected]) = self.compare(test, filling)?;
        Ok(match holds {
            true => Done::new(message::value_yes(value, op, expected)).by(Port::Yes),
            false => Done::new(message::value_no(value, op, expected)).by(Port::No),
        })
    }

    pub(super) fn status(&self, expected: u16) -> Result<Done<'static>> {
        match self.response()?.status {
            status if status == expected => Ok(Done::new(Message::plain(format!("HTTP {status}")))),
            status => Err(codes::check_status_failed(expected, status)),
        }
    }

    pub(super) fn body(
        &self,
        contains: &Late<String>,
        filling: &mut Filling,
    ) -> Result<Done<'static>> {
        let (text, response) = (contains.fill(filling)?, self.response()?);
        if response.body.contains(text.as_str()) {
            return Ok(Done::new(message::checked()));
        }
        let code = if response.truncated {
            codes::check_body_truncated
        } else {
            codes::check_body_missing
        };
        Err(contains.place().blame(code(excerpt(self.secrets, &text))))
    }

    pub(super) fn header(
        &self,
        name: &Late<HeaderName>,
        contains: &Late<String>,
        filling: &mut Filling,
    ) -> Result<Done<'static>> {
        let (header, text) = (name.fill(filling)?, contains.fill(filling)?);
        let Some(actual) = self.response()?.header(header.as_str()) else {
            return Err(name.place().blame(codes::check_header_missing(&header)));
        };
        if actual.contains(text.as_str()) {
            return Ok(Done::new(message::checked()));
        }
        let [expected, actual] = [&**text, &*actual].map(|it| excerpt(self.secrets, it));
        Err(contains.place().blame(codes::check_header_mismatch(&header, expected, actual)))
    }

    pub(super) fn latency(&self, limit: Time) -> Result<Done<'static>> {
        let latency = self.response()?.latency;
        if latency <= limit {
            return Ok(Done::new(message::checked()));
        }
        // Rounded up, so that it never reads as if it were within the limit.
        Err(codes::check_latency_failed(limit.as_millis(), latency.as_millis_f64().ceil()))
    }

    pub(super) fn value(&self, test: &Test, filling: &mut Filling) -> Result<Done<'static>> {
        let (holds, [value, op, expected]) = self.compare(test, filling)?;
        match holds {
            true => Ok(Done::new(message::compared(value, op, expected))),
            false => Err(test.value.place().blame(codes::check_value_failed(value, op, expected))),
        }
    }

    /// Whether `test` holds, and its value, operator and expected value as a message shows them.
    pub(super) fn compare(
        &self,
        test: &Test,
        filling: &mut Filling,
    ) -> Result<(bool, [String; 3])> {
        let (value, comparison) = (test.value.fill(filling)?, test.comparison.fill(filling)?);
        let holds = comparison.holds(&value);
        let [value, expected] = [&value, comparison.expected()].map(|it| excerpt(self.secrets, it));
        let op = comparison.op().to_string();
        match holds {
            Some(holds) => Ok((holds, [value, op, expected])),
            None => Err(test.value.place().blame(codes::compare_not_numbers(value, op, expected))),
        }
    }

    pub(in crate::experiment) fn extract<'p>(
        &self,
        variable: &'p str,
        from: &Extraction,
    ) -> Result<Done<'p>> {
        let value = extract(self.response()?, from)?;
        let message = message::extracted(variable, excerpt(self.secrets, &json_text(&value)));
        Ok(Done { variable: Some((variable, Rc::new(value))), ..Done::new(message) })
    }

    fn response(&self) -> Result<&Response> {
        self.branch.response.as_deref().ok_or_else(codes::check_no_response)
    }
}

fn extract(response: &Response, from: &Extraction) -> Result<Json> {
    let Response { body, truncated, .. } = response;
    match from {
        Extraction::Status => Ok(response.status.into()),
        Extraction::Header(name) => {
            let value = response.header(name.as_str());
            value.map(Json::from).ok_or_else(|| codes::extract_header_missing(name))
        }
        Extraction::Body | Extraction::Json(_) if *truncated => Err(codes::extract_truncated()),
        Extraction::Body => Ok(body.as_str().into()),
        Extraction::Json(path) => {
            let whole =
                response.json().map_err(|error| codes::extract_not_json().with_detail(error))?;
            path.find(whole).cloned().ok_or_else(|| codes::extract_json_missing(path))
        }
        Extraction::Regex { matcher, pattern } => match matcher.find(body.as_bytes()) {
            Some(found) => Ok(found.text().unwrap_or_default().into()),
            None if *truncated => Err(codes::extract_truncated()),
            None => Err(codes::extract_no_match(pattern)),
        },
    }
}
