//! Program text, for the two emitters that write it.

use std::fmt::{Display, Write};

/// Indented lines.
#[derive(Default)]
pub(super) struct Source {
    pub text: String,
    pub depth: usize,
}

impl Source {
    pub fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{:indent$}{line}", "", indent = 2 * self.depth).expect("a string takes any text");
    }
}

/// Replaces `%0` to `%9` with the arguments of those numbers.
pub(super) fn fill(template: &str, arguments: &[String]) -> String {
    let mut pieces = template.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.bytes().next() {
            Some(digit @ b'0'..=b'9') => text.extend([&arguments[usize::from(digit - b'0')], &piece[1..]]),
            _ => text.extend(["%", piece]),
        }
    }
    text
}

/// The items, with commas between them.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
