//! Writes out whatever a document only refers to: shortcuts, profiles and other files.

mod addresses;
mod embed;
mod hosted;
mod profiles;
mod recent;
mod shortcuts;

use std::sync::Arc;

use crate::document::{Document, Field};
use crate::files::Files;
use crate::findings::Findings;
use crate::profiles::PROFILE_LIBRARY;
use crate::source::Sources;

/// Leaves a document that is already in long form as it is.
pub(crate) fn write_out(
    document: &mut Document,
    sources: &Arc<Sources>,
    files: &mut Files,
    findings: &mut Findings,
) {
    let span = document.topology.span();
    let has_profiles_written_out = document.profile_library.is_written();
    if let Some(topology) = document.topology.get_mut() {
        shortcuts::write_out(topology, span, findings);
        for link in topology.links.items_mut() {
            keep_both_apart([&mut link.forward, &mut link.reverse], &link.both, findings);
            if let Some(model) = link.model.get_mut() {
                keep_both_apart([&mut model.forward, &mut model.reverse], &model.both, findings);
            }
            if link.profile.is_written() && !has_profiles_written_out {
                profiles::write_out(link, findings);
                document.profile_library = PROFILE_LIBRARY.into();
            }
        }
    }
    // What was written out still lacks its defaults.
    document.topology.check_inside(None, findings);
    embed::embed(document, files, findings);
    wiretrial_expr::with_regex_budget(|| hosted::embed(document, sources, files, findings));
}

fn keep_both_apart<T>(sides: [&mut Field<T>; 2], both: &Field<T>, findings: &mut Findings) {
    let sides = sides.into_iter().zip(["forward", "reverse"]);
    let mut clashes = sides.filter(|(side, _)| side.is_written() && both.is_written()).peekable();
    if let Some((side, name)) = clashes.peek() {
        let message = format!("`both` and `{name}` exclude each other");
        let help = "write `forward` and `reverse` if the directions differ, else only `both`";
        findings.add(side.span().max(both.span()), "key.conflict", message).help(help);
    }
    clashes.for_each(|(side, _)| side.refuse());
}
