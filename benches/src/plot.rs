//! Draws how far the simulation is from Linux in each cell of the grid.

const LABELS: f64 = 330.0;
const PLOT: f64 = 400.0;
const LINE: f64 = 15.0;
const TOP: f64 = 44.0;
/// The share that the plot spans to each side.
const REACH: f64 = 0.4;

/// Both are shares of Linux's mean, counted from it.
pub(crate) struct Row {
    pub label: String,
    /// Linux's interval.
    pub range: [f64; 2],
    pub difference: f64,
}

pub(crate) fn draw(rows: &[Row]) -> String {
    let x =
        |share: f64| (LABELS + PLOT * (0.5 + share.clamp(-REACH, REACH) / (2.0 * REACH))).round();
    let (width, height) = (LABELS + PLOT + 20.0, TOP + LINE * rows.len() as f64);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' font-family='sans-serif' font-size='11'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{}' y='14' text-anchor='middle'>the simulated mean (dot) and Linux's 95% interval (bar), against Linux's mean</text>\n",
        width / 2.0
    );
    for percent in [-25, -10, 0, 10, 25] {
        let at = x(f64::from(percent) / 100.0);
        svg += &format!(
            "<path d='M{at} 36V{height}' stroke='#bbb'/><text x='{at}' y='32' text-anchor='middle'>{percent:+}%</text>\n"
        );
    }
    for (line, Row { label, range: [low, high], difference }) in rows.iter().enumerate() {
        let y = TOP + LINE * line as f64;
        svg += &format!(
            "<text x='{}' y='{}' text-anchor='end'>{label}</text><path d='M{} {y}H{}' stroke='#9cc3e6' stroke-width='7'/><circle cx='{}' cy='{y}' r='3.5' fill='#b3261e'/>\n",
            LABELS - 8.0,
            y + 4.0,
            x(*low),
            x(*high),
            x(*difference)
        );
    }
    svg + "</svg>\n"
}
