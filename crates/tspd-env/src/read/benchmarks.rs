//! The formats of Agatz et al., of Poikonen et al., and of Bogyrbayeva et al.

use marl_files::{TextError, quoted};

use super::Found;
use super::names::tell_apart;
use super::words::{Line, Result, lines, without_comments};
use crate::{Instance, MOST_STOPS, Operation, Rules, Space, Stop, Tour, TruckMetric};

/// Poikonen's instances with more stops than this are solved at 100 times their size.
const MOST_UNSCALED: usize = 40;
const MOST_INSTANCES: usize = 100_000;

/// Whether a text starts as one of these formats does.
pub(super) fn is_benchmark(text: &str) -> bool {
    let is_marked = |line: Line| {
        ["/*", "#MAXFLY", "#NOVISIT"]
            .iter()
            .any(|mark| line.text.to_ascii_uppercase().starts_with(mark))
    };
    let is_numeric =
        |line: Line| line.words().next().is_some_and(|word| word.parse::<f64>().is_ok());
    lines(text).take(2).any(is_marked)
        || (lines(text).next().is_some() && lines(text).take(2).all(is_numeric))
}

pub(super) fn parse(text: &str) -> Result<Found> {
    let text = without_comments(text)?;
    let (restrictions, body): (Vec<_>, Vec<_>) =
        lines(&text).partition(|line| line.text.starts_with('#'));
    let single_numbers = body.iter().take_while(|line| line.words().count() == 1).count();
    let mut found = Found::default();
    let (mut stops, mut rules) = match (single_numbers, body.as_slice()) {
        (_, []) => return Err(TextError::new("this file has no stops")),
        (0, rows) if restrictions.is_empty() => {
            if let Some(row) = rows.get(MOST_INSTANCES) {
                return Err(row.error(format!("there are over {MOST_INSTANCES} instances")));
            }
            found.instances = rows.iter().map(|&row| one_per_row(row)).collect::<Result<_>>()?;
            return Ok(found);
        }
        (1, [count, rows @ ..]) => {
            let mut stops = named_points(*count, rows)?;
            found.notes.push("This is Poikonen's format, which brings its own rules.".into());
            if stops.len() > MOST_UNSCALED {
                stops.iter_mut().for_each(|stop| stop.point = stop.point.map(|x| 100.0 * x));
                found.notes.push(format!(
                    "With over {MOST_UNSCALED} stops, they multiply coordinates by 100."
                ));
            }
            (
                stops,
                Rules {
                    truck_metric: TruckMetric::Manhattan,
                    round_down: true,
                    ..Rules::default()
                },
            )
        }
        (3.., [truck, drone, count, rows @ ..]) => {
            let speed = |line: &Line, what| match line.number(Some(line.text), what)? {
                factor if factor > 0.0 => Ok(factor.recip()),
                factor => Err(line.error(format!("{what} is {factor}, not above 0"))),
            };
            let truck_speed = speed(truck, "the truck's time per distance")?;
            let drone_speed = speed(drone, "the drone's time per distance")?;
            (named_points(*count, rows)?, Rules { truck_speed, drone_speed, ..Rules::default() })
        }
        _ => {
            let expected =
                "the truck's factor, the drone's and the number of stops, each on its own line";
            return Err(body[single_numbers.min(body.len() - 1)]
                .error(format!("this file should start with {expected}")));
        }
    };
    for line in restrictions {
        restrict(line, &mut stops, &mut rules)?;
    }
    tell_apart(&mut stops, &[]);
    let instance =
        Instance::new(stops, Space::Plane).and_then(|instance| instance.with_rules(rules));
    found.instances.push(instance.map_err(TextError::new)?);
    Ok(found)
}

fn restrict(line: Line, stops: &mut [Stop], rules: &mut Rules) -> Result<()> {
    let mut words = line.words();
    match (words.next().unwrap_or_default().to_ascii_uppercase().as_str(), words.next()) {
        ("#MAXFLY", Some(limit)) if limit.eq_ignore_ascii_case("infinity") => {}
        ("#MAXFLY", limit) => match line.number(limit, "the flight limit")? {
            limit @ 0.0.. => rules.flight_limit = rules.flight_limit.min(limit),
            _ => return Err(line.error("the flight limit is below 0")),
        },
        ("#NOVISIT", stop) => {
            stops[line.whole(stop, "the stop", 0..=stops.len() - 1)?].drone_may_serve = false
        }
        (other, _) => {
            return Err(line.error(format!("{} is neither #MAXFLY nor #NOVISIT", quoted(other))));
        }
    }
    words
        .next()
        .map_or(Ok(()), |extra| Err(line.error(format!("{} follows the value", quoted(extra)))))
}

fn named_points(count: Line, rows: &[Line]) -> Result<Vec<Stop>> {
    let (expected, found) =
        (count.whole(Some(count.text), "the number of stops", 1..=MOST_STOPS)?, rows.len());
    let stop = |(index, row): (usize, &Line)| {
        let mut words = row.words();
        let point = [row.number(words.next(), "x")?, row.number(words.next(), "y")?];
        let name = words.collect::<Vec<_>>().join(" ");
        Ok(Stop::new(if name.is_empty() { index.to_string() } else { name }, point))
    };
    let stops = rows.iter().take(MOST_STOPS).enumerate().map(stop).collect::<Result<_>>()?;
    if found != expected {
        return Err(count.error(format!("this says {expected} stops, but {found} follow")));
    }
    Ok(stops)
}

fn one_per_row(row: Line) -> Result<Instance> {
    let numbers = row
        .words()
        .map(|word| row.number(Some(word), "a coordinate"))
        .collect::<Result<Vec<_>>>()?;
    match numbers.as_chunks() {
        (points @ [_, _, ..], []) => Instance::from_points(points).map_err(|error| row.error(error)),
        _ => Err(row.error(format!(
            "this line has {} numbers, but an instance on one line is x and y for two or more stops; \
             for a stop on each line, save a CSV with the header `name,x,y`",
            numbers.len()
        ))),
    }
}

/// A solution of Agatz et al.: a count, then `start end flown count between...` for each operation.
pub(super) fn parse_tour(text: &str) -> Result<Tour> {
    let text = without_comments(text)?;
    let mut lines = lines(&text);
    let count = lines.next().ok_or_else(|| TextError::new("this file is empty"))?;
    let expected =
        count.whole(Some(count.text), "the number of operations", 0..=10 * MOST_STOPS)?;
    let operation = |line: Line| {
        let (mut words, stop) = (line.words(), |word| line.whole(word, "a stop", 0..=MOST_STOPS));
        let (start, end) = (stop(words.next())?, stop(words.next())?);
        let drone = Some(words.next()).filter(|&word| word != Some("-1")).map(stop).transpose()?;
        let count = line.whole(words.next(), "the number of stops between", 0..=MOST_STOPS)?;
        let between = words.map(|word| stop(Some(word))).collect::<Result<Vec<_>>>()?;
        if between.len() != count {
            return Err(
                line.error(format!("this says {count} stops between, but has {}", between.len()))
            );
        }
        let mut truck = [&[start], between.as_slice(), &[end]].concat();
        truck.dedup();
        Ok(Operation { truck, drone })
    };
    let operations = lines.map(operation).collect::<Result<Vec<_>>>()?;
    if operations.len() != expected {
        return Err(count
            .error(format!("this says {expected} operations, but {} follow", operations.len())));
    }
    Ok(Tour { operations })
}
