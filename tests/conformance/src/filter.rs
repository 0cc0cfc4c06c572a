//! Which cases the filters name. A case is `GROUP/NAME`, and a group is an operator or a set of checks.

use umat::{Error, Result};

/// Cases that are named one by one, or with `None` all that the level has.
pub(crate) type Wanted = Option<Vec<String>>;

pub(crate) fn group_of(case: &str) -> &str {
    case.split_once('/').map_or(case, |(group, _)| group)
}

/// The groups to run, in their own order.
pub(crate) fn select(groups: &[String], filters: &[String]) -> Result<Vec<(String, Wanted)>> {
    let names = |filter: &str, group: &str| {
        let is_exact = filter.contains('/') || groups.iter().any(|group| group == filter);
        if is_exact { group_of(filter) == group } else { group.contains(filter) }
    };
    if let Some(idle) = filters.iter().find(|filter| !groups.iter().any(|group| names(filter, group))) {
        return Err(Error::invalid(format!("the filter {idle:?} names none of {}", groups.join(", "))));
    }
    let wanted = |group: &String| {
        let naming: Vec<_> = filters.iter().filter(|filter| names(filter, group)).cloned().collect();
        let is_whole = filters.is_empty() || naming.iter().any(|filter| !filter.contains('/'));
        (is_whole || !naming.is_empty()).then(|| (group.clone(), (!is_whole).then_some(naming)))
    };
    Ok(groups.iter().filter_map(wanted).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(filters: &[&str]) -> Result<String> {
        let groups = ["add", "add_weighted", "gaussian_blur", "median_blur"].map(String::from);
        let chosen = select(&groups, &Vec::from_iter(filters.iter().map(ToString::to_string)))?;
        Ok(Vec::from_iter(chosen.into_iter().flat_map(|(group, cases)| cases.unwrap_or(vec![group]))).join(" "))
    }

    #[test]
    fn a_whole_name_stands_alone_and_a_part_for_all_that_have_it() {
        assert_eq!(selected(&[]).unwrap(), "add add_weighted gaussian_blur median_blur");
        assert_eq!(selected(&["blur", "add"]).unwrap(), "add gaussian_blur median_blur");
        assert_eq!(selected(&["add/1f", "add/2"]).unwrap(), "add/1f add/2");
        assert!(selected(&["add", "blur/1"]).unwrap_err().message().contains("\"blur/1\" names none of add, "));
    }
}
