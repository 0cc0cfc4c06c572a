//! Valid calls of an operator, found at random, to choose the cases from.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use umat_hal_api::spec::OperatorSpec;
use umat_hal_api::spec::case::Topic;

use super::trial::{self, Answers, Question, Trial};

/// How often an option is tried, with other answers around it, before it counts as impossible.
const TRIES: usize = 300;
/// Among the sizes that a case can have.
const SMALL_ODD_SIZE: usize = 2;

/// A valid call.
pub(super) struct Candidate {
    pub(super) code: u128,
    pub(super) answers: Answers,
    /// A number for each answer, which stands for it in all of the operator's calls.
    pub(super) options: Vec<usize>,
    pub(super) size: u64,
}

struct Sighting {
    option: (Question, usize),
    /// A call that had this option.
    example: Answers,
    is_possible: bool,
}

pub(super) struct Pool {
    spec: &'static OperatorSpec,
    pub(super) rng: Rng,
    numbers: HashMap<(Question, usize), usize>,
    sightings: Vec<Sighting>,
    codes: HashSet<u128>,
}

fn earlier(answers: &Answers, question: Question) -> Option<usize> {
    answers.iter().find(|(asked, _)| *asked == question).map(|&(_, answer)| answer)
}

impl Pool {
    pub(super) fn new(spec: &'static OperatorSpec, seed: u64) -> Self {
        let rng = Rng::with_seed(seed);
        Self { spec, rng, numbers: HashMap::new(), sightings: Vec::new(), codes: HashSet::new() }
    }

    /// The call that `answer` describes, if it is valid and new.
    fn find(&mut self, answer: impl Fn(Question, &mut Rng) -> usize) -> Option<Candidate> {
        let (answers, trial) = Trial::ask(self.spec, &mut |question| answer(question, &mut self.rng));
        let mut number = |&option: &(Question, usize)| {
            let number = *self.numbers.entry(option).or_insert(self.sightings.len());
            if number == self.sightings.len() {
                self.sightings.push(Sighting { option, example: answers.clone(), is_possible: false });
            }
            self.sightings[number].is_possible |= trial.is_some();
            number
        };
        let (options, code) = (answers.iter().map(&mut number).collect(), trial::code(&answers));
        let size = trial?.size();
        self.codes.insert(code).then_some(Candidate { code, answers, options, size })
    }

    /// The commonest call in two sizes, and about `count` others. Half lean to the first options, where most devices work.
    pub(super) fn sample(&mut self, count: usize) -> Vec<Candidate> {
        let mut found = Vec::from_iter(self.find(|_, _| 0));
        found.extend(self.find(|(choice, _), _| if choice.topic == Topic::Size { SMALL_ODD_SIZE } else { 0 }));
        for attempt in 0..6 * count {
            let leans = attempt % 2 == 0;
            found.extend(
                self.find(|(choice, _), rng| if leans && rng.bool() { 0 } else { rng.usize(..choice.options) }),
            );
            if found.len() > count {
                break;
            }
        }
        found
    }

    /// Calls for the options that no valid call has had so far.
    pub(super) fn rarities(&mut self) -> Vec<Candidate> {
        let mut found = Vec::new();
        for number in 0..self.sightings.len() {
            let ((wanted, option), example) = (self.sightings[number].option, self.sightings[number].example.clone());
            let answer = |question: Question, rng: &mut Rng| match rng.u8(..3) {
                _ if question == wanted => option,
                0 => 0,
                1 => earlier(&example, question).unwrap_or(0),
                _ => rng.usize(..question.0.options),
            };
            for _ in 0..TRIES {
                if !self.sightings[number].is_possible {
                    found.extend(self.find(answer));
                }
            }
        }
        found
    }

    /// A call like this one, with one other answer of a kind that may need no other kernel.
    pub(super) fn vary(&mut self, answers: &Answers) -> Option<Candidate> {
        let is_free = |question: &Question| matches!(question.0.topic, Topic::Size | Topic::Attribute | Topic::Other);
        let free: Vec<_> = answers.iter().map(|&(question, _)| question).filter(is_free).collect();
        let (changed, resizes) = (self.rng.choice(free)?, self.rng.bool());
        self.find(|question, rng| match question == changed || (resizes && question.0.topic == Topic::Size) {
            true => rng.usize(..question.0.options),
            false => earlier(answers, question).unwrap_or(0),
        })
    }

    /// Names a value that the operator lists for an attribute, and that inference always refused.
    pub(super) fn impossible_value(&self) -> Option<String> {
        let mut impossible = self.sightings.iter().filter(|sighting| !sighting.is_possible);
        let ((choice, _), option) = impossible.find(|sighting| sighting.option.0.0.topic == Topic::Attribute)?.option;
        Some(format!("no valid call has value {} of the list at {}", option + 1, choice.place))
    }
}
