//! Fields with templates: their parameters are filled in, and what else they need is checked.

use wiretrial_base::Diagnostic;
use wiretrial_expr::{Late, Need, Template};

use super::{Planner, with_hint};
use crate::experiment::codes;
use crate::experiment::document::Templated;
use crate::experiment::fields::{bytes_up_to, shown};
use crate::section::{Field, Filled};

/// The variable that an emulator's replies read.
const REQUEST: &str = "request";
/// As it is written, in bytes.
const LONGEST_REPLY: usize = 256 << 10;
/// A bound on how far parameters may multiply a small file, in bytes.
const MOST_FILLED: usize = 256 << 20;

type Parsed<T> = Result<T, Diagnostic>;

impl Planner<'_> {
    /// What `parse` makes of the field, now or else at each execution.
    pub(super) fn late<F: Templated, T: Clone>(
        &mut self,
        field: &Field<F>,
        parse: impl Fn(&str) -> Parsed<T> + Send + Sync + 'static,
    ) -> Option<Late<T>> {
        self.late_of(field, field.given(), parse)
    }

    /// As [`Self::late`], for `written` that stands somewhere in `field`.
    pub(super) fn late_of<F, W: Templated, T: Clone>(
        &mut self,
        field: &Field<F>,
        written: &W,
        parse: impl Fn(&str) -> Parsed<T> + Send + Sync + 'static,
    ) -> Option<Late<T>> {
        let is_fixed = self.at.is_in_emulator && W::FILLED == Filled::Step;
        let filled = if is_fixed { Filled::Params } else { W::FILLED };
        let template = self.template(field, written.text(), filled)?;
        self.accept(field, Late::new(template, self.place(field), parse))
    }

    pub(super) fn text<F: Templated>(&mut self, field: &Field<F>) -> Option<Late<String>> {
        self.late(field, any_text)
    }

    /// What `parse` makes of a field that can use only parameters.
    pub(super) fn fixed<F: Templated, T>(
        &mut self,
        field: &Field<F>,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Option<T> {
        let template = self.template(field, field.given().text(), Filled::Params)?;
        self.accept(field, parse(template.as_literal()?))
    }

    fn template<F>(&mut self, field: &Field<F>, text: &str, filled: Filled) -> Option<Template> {
        if self.filled_bytes > MOST_FILLED {
            return None;
        }
        let (variables, longest) = match filled {
            Filled::Reply => (&[REQUEST][..], LONGEST_REPLY),
            _ => (&[][..], usize::MAX),
        };
        let template = bytes_up_to(text, longest)
            .and_then(Template::parse)
            .and_then(|template| template.with_params_behind(variables, self.params));
        let template = self.accept(field, template)?;
        self.filled_bytes += template.text_length();
        if self.filled_bytes > MOST_FILLED {
            self.refuse(field, codes::doc_too_large(format!("{} MiB", MOST_FILLED >> 20)));
            return None;
        }
        let met = template.needs().try_for_each(|need| self.meet(field, need, filled));
        self.accept(field, met).map(|()| template)
    }

    /// Takes note of a need that the run has to meet, if a field that is `filled` so may have it.
    fn meet<F>(&mut self, field: &Field<F>, need: Need, filled: Filled) -> Parsed<()> {
        match (filled, need) {
            (_, Need::Secret(name)) if self.at.is_in_emulator => {
                return Err(codes::emulator_secret_unsupported(shown(name)));
            }
            (Filled::Step | Filled::Start, Need::Secret(name)) => {
                if !self.secrets.contains_key(name) {
                    self.secrets.insert(name.to_owned(), self.place(field));
                }
            }
            (Filled::Step, Need::Variable(name)) => {
                self.effects.reads.push((name.to_owned(), self.mark(field)));
            }
            (Filled::Step | Filled::Reply, Need::Run | Need::Chance)
            | (Filled::Reply, Need::Variable(REQUEST)) => {}
            (_, need) => {
                let typed = if let Need::Variable(name) = need { name } else { "" };
                let problem = match filled {
                    Filled::Reply => codes::emulator_name_unknown(shown(typed)),
                    _ if self.at.is_in_emulator => codes::emulator_params_only(),
                    _ => codes::node_params_only(),
                };
                let params = self.params.keys().map(String::as_str).filter(|_| !typed.is_empty());
                return Err(with_hint(problem, typed, params, self.findings));
            }
        }
        Ok(())
    }
}

pub(super) fn any_text(text: &str) -> Parsed<String> {
    Ok(text.to_owned())
}
