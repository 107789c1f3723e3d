//! Plots one line high.

/// The full block is left out, so that plots on neighbouring lines do not run together.
const BARS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];

/// Bars from zero to `top`. Zero itself is a dot, so that any other value shows; none is a gap.
pub(super) fn bars(values: impl IntoIterator<Item = Option<f64>>, top: f64) -> String {
    let bar = |value: Option<f64>| match value {
        None => ' ',
        Some(value) if value <= 0.0 => '·',
        Some(value) => {
            let level = (value / top * BARS.len() as f64).round() as usize;
            BARS[level.clamp(1, BARS.len()) - 1]
        }
    };
    values.into_iter().map(bar).collect()
}

/// The points under each of `width` columns. Where there are fewer points than columns, each
/// column has the one under its middle.
pub(super) fn columns<T>(points: &[T], width: usize) -> impl Iterator<Item = &[T]> {
    (0..width).map(move |column| {
        let rounded = |column| (2 * column * points.len() + width) / (2 * width);
        let (mut start, mut end) = (rounded(column), rounded(column + 1));
        if points.len() < width {
            start = (2 * column + 1) * points.len() / (2 * width);
            end = start + 1;
        }
        points.get(start..end).unwrap_or_default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_little_is_told_from_nothing_and_from_no_data() {
        let values = [None, Some(0.0), Some(1e-9), Some(4.0), Some(7.0)];
        assert_eq!(bars(values, 7.0), " ·▁▄▇");
    }

    #[test]
    fn every_point_is_under_some_column() {
        let points: Vec<_> = (0..101).collect();
        assert_eq!(columns(&points, 24).collect::<Vec<_>>().concat(), points);
        assert_eq!(columns(&[1, 2], 4).collect::<Vec<_>>().concat(), [1, 1, 2, 2]);
    }
}
