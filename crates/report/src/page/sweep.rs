//! The report of a sweep.

use wiretrial_base::Diagnostic;
use wiretrial_record::{SweepPoint, SweepRecord};

use super::{Block, Page, ROWS, sweep_plots};
use crate::content::sweep::grid::{self, Arrangement, Grid};
use crate::content::sweep::measure::Measure;
use crate::content::{sweep, verdict};
use crate::number::count;
use crate::plot::SERIES_TOLD_APART;

const MEASURES_SHOWN: usize = 6;
/// The most cells of one measure's heat maps. Rows of a matrix file may span far more than they fill.
const MOST_TILES: usize = 40_000;
/// The most points of a page's plots together, unless its first has more.
const POINTS_PLOTTED: usize = 10_000;

/// What `report --plot` asks for.
#[derive(Clone, Debug, Default)]
pub struct Plot {
    /// By default, the first that a check names, or else the first headline.
    pub metric: Option<String>,
    pub axes: Arrangement,
}

impl Plot {
    pub(crate) fn resolve<'a>(
        &self,
        sweep: &'a SweepRecord,
    ) -> Result<(Measure, Grid<'a>), Diagnostic> {
        let measure = match &self.metric {
            None => Measure::main(sweep).into_iter().next(),
            Some(name) => {
                let all = Measure::all(sweep);
                let known = all.keys().map(String::as_str);
                let mut partial = sweep.points.iter().flat_map(|it| &it.partial);
                if !all.contains_key(name) && !partial.any(|it| it.name == *name) {
                    return Err(grid::unknown("metric", name, known));
                }
                all.get(name).cloned()
            }
        };
        let grid = arranged(sweep, &self.axes)?;
        let measure = measure.filter(|it| grid.points.values().any(|point| it.at(point).is_some()));
        let measure = measure.ok_or_else(|| {
            let name = self.metric.as_deref().unwrap_or("the main metric");
            let message =
                format!("no point has {name} in all its runs, so there is nothing to plot");
            grid::refusal(message, "`--format csv` lists what each point has")
        })?;
        grid.check_labels(&measure.name)?;
        Ok((measure, grid))
    }
}

fn arranged<'a>(sweep: &'a SweepRecord, axes: &Arrangement) -> Result<Grid<'a>, Diagnostic> {
    let grid = Grid::new(sweep, axes)?;
    let tiles: usize =
        [&grid.x, &grid.rows, &grid.facets].map(|it| it.values.len()).iter().product();
    if grid.is_map && tiles > MOST_TILES {
        let message = format!("the heat map would have {} cells", count(tiles as u64));
        return Err(grid::refusal(
            message,
            "plot one axis with --x, or choose values with --where",
        ));
    }
    Ok(grid)
}

impl Page {
    pub(crate) fn of_sweep(sweep: &SweepRecord) -> Self {
        let mut page = Self::about(sweep);
        let mut measures = Measure::main(sweep);
        measures.truncate(MEASURES_SHOWN);
        let plotted = measures.iter().take((POINTS_PLOTTED / sweep.points.len().max(1)).max(1));
        let plotted = plotted.filter(|it| sweep.points.iter().any(|point| it.at(point).is_some()));
        let mut blocks = Vec::new();
        let hint = "`wiretrial report <result folder> --plot METRIC --x A --series B --facet C --where D=VALUE --out plot.svg` draws any metric.";
        match arranged(sweep, &Arrangement::default()) {
            Ok(grid) if grid.is_map || grid.facets.values.len() > 1 => {
                for measure in plotted {
                    blocks.push(plots(sweep, &grid, measure));
                    // Cells cannot show their intervals.
                    if grid.is_map && grid.rows.values.len() <= SERIES_TOLD_APART / 2 {
                        blocks.push(Block::Estimates(sweep_plots::curves(sweep, &grid, measure)));
                    }
                }
                blocks.push(Block::remark(hint));
            }
            Ok(grid) => {
                let curves = plotted.flat_map(|it| sweep_plots::curves(sweep, &grid, it));
                blocks.extend([Block::Estimates(curves.collect()), Block::remark(hint)]);
            }
            Err(why) => {
                let why = format!("No plot is made unasked: {}.", why.message);
                blocks.push(Block::notes([why.as_str(), hint]));
            }
        }
        page.section("Plots", blocks);
        page.points(sweep, &sweep::shown(sweep, ROWS), &measures, sweep.points.len());
        page.section("Checks", [Block::table(sweep::check_table(sweep, ROWS), "checks")]);
        page.judgement(None, &sweep::problems(sweep, None), &sweep::notes(sweep));
        page.sweep_facts(sweep);
        page
    }

    /// One plot, and the figures behind it.
    pub(crate) fn of_plot(sweep: &SweepRecord, plot: &Plot) -> Result<Self, Diagnostic> {
        let (measure, grid) = plot.resolve(sweep)?;
        let mut page = Self::about(sweep);
        page.section("Plot", [plots(sweep, &grid, &measure)]);
        let points: Vec<_> = grid.points.values().copied().take(ROWS).collect();
        page.points(sweep, &points, &[measure], grid.points.len());
        page.sweep_facts(sweep);
        Ok(page)
    }

    fn about(sweep: &SweepRecord) -> Self {
        let subtitle = format!("{}, seed {}", sweep::extent(sweep), sweep.seed.value);
        Self::new(&sweep.scenario.name, subtitle, sweep::conclusion(sweep))
    }

    fn points(
        &mut self,
        sweep: &SweepRecord,
        shown: &[&SweepPoint],
        measures: &[Measure],
        total: usize,
    ) {
        let table = sweep::table(sweep, shown, measures).out_of(total, "point");
        let remark = Block::remark(&format!("Each metric's {}.", sweep::figure(sweep)));
        let remark = Some(remark).filter(|_| sweep.repetitions > 1);
        self.section("Points", remark.into_iter().chain([Block::table(table, "points")]));
    }

    fn sweep_facts(&mut self, sweep: &SweepRecord) {
        let facts =
            [("seed", verdict::seed(&sweep.seed)), ("repetitions", sweep::repetitions(sweep))];
        self.facts(&facts, &None, ("sweep", &sweep.scenario), &sweep.provenance);
    }
}

fn plots(sweep: &SweepRecord, grid: &Grid, measure: &Measure) -> Block {
    match grid.is_map {
        true => Block::Maps(sweep_plots::maps(sweep, grid, measure)),
        false => Block::Estimates(sweep_plots::curves(sweep, grid, measure)),
    }
}
