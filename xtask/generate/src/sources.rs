//! What the operators' source files say beyond their specs: formulas, and the names of ids.

use std::fs;
use std::path::Path;

use crate::Result;

/// A file under `hal-api/src/ops`.
pub struct Module {
    /// From that folder, such as `warp/affine.rs`.
    pub path: String,
    pub is_public: bool,
    text: String,
}

impl Module {
    /// The folder's own module first, and then the others by name.
    pub fn all(root: &Path, folder: &str) -> Result<Vec<Self>> {
        let parent = fs::read_to_string(root.join(folder).join("mod.rs"))?;
        let mut names = Vec::new();
        for entry in fs::read_dir(root.join(folder))? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        let mut modules = vec![Self { path: format!("{folder}mod.rs"), is_public: true, text: parent.clone() }];
        for name in names.iter().filter(|name| *name != "mod.rs") {
            let path = format!("{folder}{name}");
            match name.strip_suffix(".rs") {
                Some(stem) => {
                    let (is_public, text) =
                        (parent.contains(&format!("pub mod {stem};")), fs::read_to_string(root.join(&path))?);
                    modules.push(Self { path, is_public, text });
                }
                None => modules.extend(Self::all(root, &format!("{path}/"))?),
            }
        }
        Ok(modules)
    }

    /// `warp::affine`.
    pub fn name(&self) -> String {
        self.path.trim_end_matches("/mod.rs").trim_end_matches(".rs").replace('/', "::")
    }

    /// The module's own documentation.
    pub fn docs(&self) -> String {
        markdown(self.text.lines().map_while(|line| line.strip_prefix("//!")))
    }

    /// If the operator with this id is defined here, the comment above it, unless that says nothing.
    pub fn definition(&self, id: &str) -> Option<String> {
        let lines: Vec<_> = self.text.lines().map(str::trim).collect();
        let defines = |line: &&str| {
            let rest = line.split_once(id).map(|(_, rest)| rest).filter(|rest| rest.starts_with([',', ')']));
            rest.is_some() && !line.starts_with("use ") && !line.starts_with("UMAT_") && !line.contains("=>")
        };
        let above = &lines[..lines.iter().position(defines)?];
        let comment = above.rsplit(|line| !line.starts_with("///")).next().unwrap_or_default();
        Some(markdown(comment.iter().map(|line| &line[3..]).filter(|line| *line != " The operator.")))
    }
}

/// Joins a comment's lines, and turns rustdoc's links into their text.
fn markdown<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let text = lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n");
    let (mut plain, mut rest, mut is_code) = (String::new(), text.as_str(), false);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        is_code ^= next == '`';
        match rest
            .split_once(']')
            .filter(|(label, after)| next == '[' && !is_code && (label.starts_with('`') || after.starts_with('(')))
        {
            Some((label, after)) => {
                plain += label;
                rest =
                    after.strip_prefix('(').and_then(|target| target.split_once(')')).map_or(after, |(_, after)| after);
            }
            None => plain.push(next),
        }
    }
    plain.replace("\n#", "\n###")
}

/// The name of the constant that has this value in `operator_ids.rs`.
pub fn id_name(ids: &str, id: u32) -> Option<&str> {
    let ending = format!(": u32 = {id};");
    ids.lines().find_map(|line| line.strip_prefix("pub const ")?.strip_suffix(&ending))
}
