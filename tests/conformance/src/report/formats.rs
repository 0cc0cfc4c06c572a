//! A report for other programs.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde_json::json;

use super::{Outcome, Report, Verdict, counts, printable};

impl Report {
    /// One JSON object, with the counts `passed`, `failed` and `unsupported`, and a list of `cases`.
    pub fn to_json(&self) -> String {
        let case = |outcome: &Outcome| {
            let (verdict, reason) = match &outcome.verdict {
                Verdict::Passed => ("passed", None),
                Verdict::Failed(reason) => ("failed", Some(reason)),
                Verdict::Unsupported(reason) => ("unsupported", Some(reason)),
            };
            json!({
                "name": outcome.name,
                "group": outcome.group(),
                "summary": outcome.summary,
                "verdict": verdict,
                "reason": reason,
                "command": outcome.command,
                "seconds": outcome.duration.as_secs_f64(),
            })
        };
        let [passed, failed, unsupported] = counts(&self.outcomes);
        let report = json!({
            "device": self.description.device,
            "product": self.description.product,
            "driver": self.description.driver,
            "level": self.level.to_string(),
            "partial": self.is_partial,
            "success": self.is_success(),
            "passed": passed,
            "failed": failed,
            "unsupported": unsupported,
            "kernels": self.kernels(),
            "seconds": self.duration.as_secs_f64(),
            "cases": Vec::from_iter(self.outcomes.iter().map(case)),
        });
        format!("{report:#}")
    }

    /// JUnit XML, with a suite for each group. An unsupported case is a skipped one.
    pub fn to_junit(&self) -> String {
        let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
        self.write_junit(&mut xml).expect("a vector takes every write");
        String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
    }

    fn write_junit(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        write_counted(xml, "testsuites", &self.description.device, &self.outcomes, &|xml| {
            self.groups().try_for_each(|group| {
                let write_cases = |xml: &mut _| group.iter().try_for_each(|outcome| write_case(xml, outcome));
                write_counted(xml, "testsuite", group[0].group(), group, &write_cases)
            })
        })
    }
}

type Content<'a> = &'a dyn Fn(&mut Writer<Vec<u8>>) -> io::Result<()>;

fn write_counted(
    xml: &mut Writer<Vec<u8>>,
    tag: &str,
    name: &str,
    outcomes: &[Outcome],
    content: Content<'_>,
) -> io::Result<()> {
    let [_, failed, skipped] = counts(outcomes).map(|count| count.to_string());
    let (name, tests) = (printable(name), outcomes.len().to_string());
    let attributes = [("name", &*name), ("tests", &tests), ("failures", &failed), ("skipped", &skipped)];
    xml.create_element(tag).with_attributes(attributes).write_inner_content(content).map(drop)
}

fn write_case(xml: &mut Writer<Vec<u8>>, outcome: &Outcome) -> io::Result<()> {
    let (group, name) = (printable(outcome.group()), printable(&outcome.name));
    let time = format!("{:.3}", outcome.duration.as_secs_f64());
    let case =
        xml.create_element("testcase").with_attributes([("classname", &*group), ("name", &name), ("time", &time)]);
    let (tag, reason) = match &outcome.verdict {
        Verdict::Passed => return case.write_empty().map(drop),
        Verdict::Failed(reason) => ("failure", printable(reason)),
        Verdict::Unsupported(reason) => ("skipped", printable(reason)),
    };
    let text = printable(&format!("{}\nrepeat: {}", outcome.summary, outcome.command));
    let detail = |xml: &mut Writer<_>| {
        xml.create_element(tag)
            .with_attribute(("message", &*reason))
            .write_text_content(BytesText::new(&text))
            .map(drop)
    };
    case.write_inner_content(detail).map(drop)
}
