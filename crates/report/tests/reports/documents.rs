use pulldown_cmark::{Event, Options, Parser, Tag};
use roxmltree::{Document, ParsingOptions};
use wiretrial_base::Diagnostic;
use wiretrial_record::RunRecord;
use wiretrial_record::udp::Overview;
use wiretrial_report::{html, markdown, printable};
use wiretrial_stats::Aspect;

use crate::records::{self, HOSTILE, loss_below, mostly_clean};

/// The page is also well-formed XML, so an XML parser sees what a browser would.
pub(crate) fn parse(page: &str) -> Document<'_> {
    Document::parse_with_options(page, ParsingOptions { allow_dtd: true, ..Default::default() })
        .unwrap()
}

pub(crate) fn with_class<'a>(
    page: &'a Document,
    tag: &'a str,
    class: &'a str,
) -> Vec<roxmltree::Node<'a, 'a>> {
    page.descendants()
        .filter(|it| it.has_tag_name(tag) && it.attribute("class") == Some(class))
        .collect()
}

#[test]
fn a_run_as_markdown() {
    insta::assert_snapshot!(markdown::run(&records::run(&[loss_below(2, Aspect::Value)])));
}

#[test]
fn a_set_as_markdown() {
    insta::assert_snapshot!(markdown::set(&records::set([0, 3, 31, 4, 1], &[mostly_clean()])));
}

#[test]
fn a_command_in_a_verdict_is_code_in_markdown() {
    let mut set = records::set([0, 3], &[]);
    set.head.shard = Some("1/2".parse().unwrap());
    let document = markdown::set(&set);
    assert!(Parser::new(&document).any(|it| it == Event::Code("wiretrial merge".into())));
}

#[test]
fn users_text_stays_text_in_markdown() {
    let document = markdown::run(&records::hostile_run());
    let (mut text, mut headings, mut lists) = (String::new(), 0, 0);
    for event in Parser::new_ext(&document, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(more) | Event::Code(more) => text += &more,
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::List(_)) => lists += 1,
            Event::Start(Tag::Paragraph | Tag::Strong | Tag::Item | Tag::CodeBlock(_)) => {}
            Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
            Event::End(_) => text.push('\n'),
            markup => panic!("{markup:?} in {document}"),
        }
    }
    assert_eq!((headings, lists), (9, 1), "{document}");
    // As the title, a note, the kind, a column's heading, a step and a parameter's value.
    assert_eq!(text.lines().filter(|line| *line == printable(HOSTILE)).count(), 6, "{text}");
}

#[test]
fn users_text_stays_text_in_html_which_refers_to_nothing() {
    let page = html::run(&records::hostile_run()).unwrap();
    let page = parse(&page);
    for element in page.descendants() {
        assert!(!["script", "link", "img", "b"].contains(&element.tag_name().name()));
        assert!(element.attributes().all(|it| !["src", "href"].contains(&it.name())));
    }
    let text = |tag| page.descendants().find(|it| it.has_tag_name(tag)).unwrap().text().unwrap();
    assert_eq!(text("h1"), printable(HOSTILE));
    assert!(
        text("style").contains("prefers-color-scheme: dark") && !text("style").contains("url(")
    );
}

#[test]
fn charts_shade_the_outages_that_the_flow_met() {
    let page = html::run(&records::run(&[])).unwrap();
    let page = parse(&page);
    let bands = with_class(&page, "path", "shade outage");
    assert_eq!(bands.len(), 3);
    assert!(bands.iter().all(|it| it.attribute("d") == Some("M50.00 0H53.10V100H50.00Z")));
}

#[test]
fn a_small_set_has_a_dot_for_each_run_and_a_huge_one_stays_small() {
    let page = html::set(&records::set(records::three_bad_runs(), &[mostly_clean()])).unwrap();
    let page = parse(&page);
    assert_eq!(["run", "missed"].map(|ink| with_class(&page, "circle", ink).len()), [97, 3]);
    assert_eq!(with_class(&page, "path", "shade interval").len(), 1);

    let huge = records::huge_set();
    let page = html::set(&huge).unwrap();
    assert!(page.len() < 200_000 && markdown::set(&huge).len() < 60_000, "{}", page.len());
    assert_eq!(with_class(&parse(&page), "path", "shade interval").len(), 1);
}

#[test]
fn runs_whose_numbers_have_gaps_each_have_their_own_place() {
    let mut set = records::set([0, 3, 1, 4, 1], &[mostly_clean()]);
    set.runs.iter_mut().for_each(|run| run.index *= 2);
    let page = html::set(&set).unwrap();
    let page = parse(&page);
    let dots = with_class(&page, "circle", "run");
    let places = Vec::from_iter(dots.iter().filter_map(|it| it.attribute("cx")));
    assert_eq!(places, ["5.56%", "27.78%", "50.00%", "72.22%", "94.44%"]);
}

#[test]
fn a_sweep_tells_apart_failures_that_share_a_code() {
    let mut set = records::set([0, 3, 1, 4, 1], &[loss_below(2, Aspect::Value)]);
    set.failures = Vec::from([(7, "left"), (9, "right")].map(|(line, id)| {
        let place = records::location(line, &format!("  - id: {id}"), id);
        Diagnostic::new("check.no_data", format!("{id} has no value")).at(Some(place))
    }));
    let document = markdown::sweep(&records::sweep(&set, &["20ms", "80ms"]));
    assert!(document.contains("right has no value at "), "{document}");
    assert_eq!(document.matches("also at 1 other point").count(), 2, "{document}");
}

#[test]
fn a_flow_without_data_is_reported_without_made_up_numbers() {
    let mut run = records::run(&[]);
    run.workloads =
        vec![records::flow("silent", 0), records::flow("cut", 0), records::flow("flat", 0)];
    run.workloads[0].measures = Default::default();
    run.workloads[0].overview = Overview::default();
    run.workloads[1].measures.delay = None;
    run.workloads[2].overview = Overview { points: vec![Default::default()], ..Default::default() };
    let page = html::run(&run).unwrap();
    assert!(!page.contains("NaN") && !page.contains("inf"), "{page}");
    assert!(markdown::run(&run).contains("| delay p50 | – | – | 21 ms |"));
}

#[test]
fn a_stored_record_gives_the_same_bytes() {
    let run = records::run(&[loss_below(2, Aspect::Value)]);
    let stored: RunRecord = serde_json::from_str(&serde_json::to_string(&run).unwrap()).unwrap();
    assert_eq!(html::run(&stored).unwrap(), html::run(&run).unwrap());
}
