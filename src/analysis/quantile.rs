/// The value that a share of the values lie at or below. It reorders them.
pub(crate) fn quantile<T: Copy + Into<f64>>(values: &mut [T], share: f64) -> Option<f64> {
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    let (_, value, _) = values.select_nth_unstable_by(rank, |a, b| (*a).into().total_cmp(&(*b).into()));
    Some((*value).into())
}
