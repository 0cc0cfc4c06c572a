//! Shares the cases among the workers, and outlives them.

use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::filter::{self, Wanted, group_of};
use crate::operators::LISTING;
use crate::process::{self, Process, Silence};
use crate::session::{Reply, Request, Session};
use crate::{Outcome, Progress, Report, Suite, Verdict};

/// Neighbouring cases share kernels, so one worker takes this many together.
const BATCH: usize = 32;
/// After this many hangs, the rest of a batch fails without its turn to hang.
const MOST_HANGS: usize = 2;
const OPENING: &str = "abi/open";

/// One worker at a time: a new one takes the place of one that has failed.
struct Seat<'a> {
    suite: &'a Suite,
    arguments: &'a [OsString],
    process: Option<Process>,
    hangs: usize,
}

impl Seat<'_> {
    fn ask(&mut self, request: &Request) -> Reply {
        let Suite { subject, timeout, jobs, .. } = self.suite;
        if *jobs == 0 {
            return Session::answer(&mut None, subject, request);
        }
        let mut process = match self.process.take().map_or_else(|| Process::start(subject, self.arguments), Ok) {
            Ok(process) => process,
            Err(error) => return Reply::Broken(format!("no worker process can be started: {error}")),
        };
        match process.ask(request, *timeout) {
            Ok(reply) => {
                let is_spent =
                    matches!(&reply, Reply::Broken(_)) || matches!(&reply, Reply::Ran(ran) if ran.is_device_lost);
                self.process = (!is_spent).then_some(process);
                reply
            }
            Err(Silence::Ended(how)) if how.is_empty() => Reply::Broken("the process exited in the middle".into()),
            Err(Silence::Ended(how)) => Reply::Broken(format!("the process crashed ({how})")),
            Err(Silence::Hung) => {
                self.hangs += 1;
                Reply::Broken(format!("it hung: there was no answer in {timeout:?}"))
            }
        }
    }

    fn list(&mut self, (group, wanted): &(String, Wanted)) -> Result<Vec<String>, Box<Outcome>> {
        match wanted.clone().map_or_else(|| self.ask(&Request::List(group.clone())), Reply::Listed) {
            Reply::Listed(cases) => Ok(cases),
            other => {
                let summary = "the device is asked which calls it accepts";
                Err(Box::new(failure(self.suite, &format!("{group}/{LISTING}"), summary, reason(other))))
            }
        }
    }

    fn run(&mut self, case: &str) -> Outcome {
        if self.hangs >= MOST_HANGS {
            return failure(self.suite, case, "", format!("it did not run, as {MOST_HANGS} cases before it hung"));
        }
        let start = Instant::now();
        let outcome = match self.ask(&Request::Run(case.into())) {
            Reply::Ran(ran) => Outcome { kernels: ran.kernels, ..outcome(self.suite, case, &ran.summary, ran.verdict) },
            other => failure(self.suite, case, "", reason(other)),
        };
        Outcome { duration: start.elapsed(), ..outcome }
    }
}

fn reason(reply: Reply) -> String {
    match reply {
        Reply::Broken(reason) => reason,
        other => format!("the worker answered {other:?}"),
    }
}

fn outcome(suite: &Suite, case: &str, summary: &str, verdict: Verdict) -> Outcome {
    let (name, command) = (case.into(), suite.command(case));
    Outcome { name, summary: summary.into(), verdict, command, duration: Duration::ZERO, kernels: 0 }
}

fn failure(suite: &Suite, case: &str, summary: &str, reason: String) -> Outcome {
    outcome(suite, case, summary, Verdict::Failed(reason))
}

/// Gives each task to the next free seat. What `work` sends reaches `receive` on this thread.
fn share<T: Sync, M: Send>(
    seats: &mut [Seat<'_>],
    tasks: &[T],
    work: impl Fn(&mut Seat<'_>, &T, &dyn Fn(M)) + Sync,
    mut receive: impl FnMut(usize, M),
) {
    let (next, (sender, messages)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for seat in seats.iter_mut().take(tasks.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            scope.spawn(move || {
                let take = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < tasks.len());
                while let Some(index) = take() {
                    seat.hangs = 0;
                    work(seat, &tasks[index], &|message| drop(sender.send((index, message))));
                }
            });
        }
        drop(sender);
        messages.into_iter().for_each(|(index, message)| receive(index, message));
    });
}

pub(crate) fn run(suite: &Suite, observe: &mut dyn FnMut(Progress<'_>)) -> Report {
    let (start, arguments) = (Instant::now(), process::arguments());
    let seat = |_| Seat { suite, arguments: &arguments, process: None, hangs: 0 };
    let mut seats: Vec<_> = (0..suite.jobs.max(1)).map(seat).collect();
    let mut report = Report::new(suite.subject.level, !suite.filters.is_empty() || !suite.skips.is_empty());
    let groups = match seats[0].ask(&Request::Describe) {
        Reply::Described(description) => {
            let groups = [&description.checks[..], &description.operators].concat();
            report.description = description;
            filter::select(&groups, &suite.filters).map_err(|error| error.to_string())
        }
        other => Err(reason(other)),
    };
    let groups = match groups {
        Ok(groups) => groups,
        Err(reason) => {
            report.outcomes.push(Outcome { command: suite.command("abi"), ..failure(suite, OPENING, "", reason) });
            return report;
        }
    };

    let mut lists = vec![Vec::new(); groups.len()];
    let keep = |index: usize, listed: Result<Vec<String>, Box<Outcome>>| match listed {
        Ok(mut cases) => {
            cases.retain(|case| suite.skips.iter().all(|text| !case.contains(text)));
            lists[index] = cases;
        }
        Err(failure) => report.outcomes.push(*failure),
    };
    share(&mut seats, &groups, |seat, group, send| send(seat.list(group)), keep);

    let batches: Vec<_> = lists.iter().flat_map(|cases| cases.chunks(BATCH)).collect();
    let (total, mut ended) = (lists.iter().map(Vec::len).sum(), Vec::new());
    let keep = |batch, outcome: Outcome| {
        observe(Progress { outcome: &outcome, done: ended.len() + 1, total });
        ended.push((batch, outcome));
    };
    share(&mut seats, &batches, |seat, cases, send| cases.iter().for_each(|case| send(seat.run(case))), keep);
    ended.sort_by_key(|(batch, _)| *batch);
    report.outcomes.extend(ended.into_iter().map(|(_, outcome)| outcome));
    report.outcomes.sort_by_key(|outcome| groups.iter().position(|(group, _)| group == group_of(&outcome.name)));

    let endings: Vec<_> = seats.iter_mut().filter_map(|seat| seat.process.as_mut()?.end(suite.timeout)).collect();
    if let Some(how) = endings.first() {
        let failed = failure(suite, "abi/exit", "", format!("a process did not end cleanly ({how})"));
        report.outcomes.push(Outcome { command: suite.command("abi"), ..failed });
    }
    report.duration = start.elapsed();
    report
}
