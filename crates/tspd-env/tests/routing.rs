//! The search, the split and the checker, against naive versions and hand calculations.

use std::ops::ControlFlow;

use marl_core::Rng;
use rand::{RngExt, SeedableRng};
use tspd_env::*;

/// Points on a small lattice, so that some repeat, under rules of every kind.
fn random_instance(stops: usize, rng: &mut Rng) -> Instance {
    let stop = |index| Stop {
        drone_may_serve: rng.random_bool(0.8),
        ..Stop::new(index, [(); 2].map(|()| rng.random_range(0..3 * stops) as f64))
    };
    let instance = Instance::new((0..stops).map(stop).collect(), Space::Plane).unwrap();
    let mut sometimes =
        |most: f64| if rng.random_bool(0.3) { rng.random_range(0.0..most) } else { 0.0 };
    let [launch_time, landing_time, truck_stop_time, drone_stop_time] =
        [(); 4].map(|()| sometimes(2.0));
    let rules = Rules {
        truck_speed: 1.0,
        drone_speed: [0.7, 1.0, 2.0, 5.0][rng.random_range(0..4)],
        truck_metric: if rng.random() { TruckMetric::Straight } else { TruckMetric::Manhattan },
        range: sometimes_limited(5.0 * stops as f64, rng),
        flight_limit: sometimes_limited(4.0 * stops as f64, rng),
        flight_time: if rng.random() { FlightTime::Aloft } else { FlightTime::Legs },
        launch_time,
        landing_time,
        truck_stop_time,
        drone_stop_time,
        round_down: rng.random_bool(0.2),
        loops: rng.random(),
        revisits: rng.random(),
    };
    let instance =
        instance.with_rules(rules).unwrap().with_depot(rng.random_range(..stops)).unwrap();
    if rng.random_bool(0.7) {
        return instance;
    }
    let one_way =
        |leg: usize| instance.truck_time(leg / stops, leg % stops) * rng.random_range(0.5..2.0);
    let times: Vec<_> = (0..stops * stops).map(one_way).collect();
    instance.with_truck_times(times).unwrap()
}

fn sometimes_limited(most: f64, rng: &mut Rng) -> f64 {
    if rng.random() { f64::INFINITY } else { rng.random_range(0.0..most) }
}

fn without_loops(instance: Instance) -> Instance {
    let rules = instance.rules().without_loops();
    instance.with_rules(rules).unwrap()
}

/// The cheapest end of the game, by trying every move. Each end must pass the checker.
fn optimum(delivery: &Delivery) -> f64 {
    if delivery.turn().is_none() {
        let cost = check(delivery.instance(), &delivery.tour()).unwrap();
        assert!((cost - delivery.time()).abs() < 1e-9);
        return cost;
    }
    let allowed = (0..delivery.instance().stops().len()).filter(|&stop| delivery.allows(stop));
    let after = |stop| {
        let mut next = delivery.clone();
        next.play(stop);
        optimum(&next)
    };
    allowed.map(after).reduce(f64::min).expect("no move leads to a dead end")
}

fn orders(rest: &[usize]) -> Vec<Vec<usize>> {
    let starting_with = |&first: &usize| {
        let others: Vec<_> = rest.iter().copied().filter(|&stop| stop != first).collect();
        orders(&others).into_iter().map(move |order| [vec![first], order].concat())
    };
    if rest.is_empty() { vec![Vec::new()] } else { rest.iter().flat_map(starting_with).collect() }
}

/// The cheapest tour without loops or revisits, by giving each stop of each order every role.
fn brute_force(instance: &Instance) -> f64 {
    let depot = instance.depot();
    let customers: Vec<_> = (0..instance.stops().len()).filter(|&stop| stop != depot).collect();
    let cost = |order: &[usize], mut roles: usize| {
        let mut operations = vec![Operation { truck: vec![depot], drone: None }];
        for &stop in order {
            let operation = operations.last_mut()?;
            match roles % 3 {
                0 if operation.drone.replace(stop).is_some() => return None,
                0 => {}
                1 => operation.truck.push(stop),
                _ => {
                    operation.truck.push(stop);
                    operations.push(Operation { truck: vec![stop], drone: None });
                }
            }
            roles /= 3;
        }
        operations.last_mut()?.truck.push(depot);
        check(instance, &Tour { operations }).ok()
    };
    let least = |order: &Vec<usize>| {
        let all_roles = 0..3_usize.pow(order.len() as u32);
        all_roles.filter_map(|roles| cost(order, roles)).fold(f64::MAX, f64::min)
    };
    orders(&customers).iter().map(least).fold(f64::MAX, f64::min)
}

#[test]
fn the_search_the_best_split_and_the_best_play_of_the_game_equal_brute_force() {
    let mut rng = Rng::seed_from_u64(1);
    for case in 0..240 {
        let instance = without_loops(random_instance(1 + case % 6, &mut rng));
        let best = brute_force(&instance);
        let played = optimum(&Delivery::new(instance.clone().into()));
        // The game looks only one stop ahead where the truck's time counts toward the limit.
        let is_game_exact = instance.rules().flight_time == FlightTime::Legs;
        assert!(played > best - 1e-9 && (played < best + 1e-9 || !is_game_exact), "case {case}");
        let found = Search::iterations(20_000).solve(&instance).unwrap().cost;
        assert!((found - best).abs() < 1e-4, "case {case}: {found} is not {best}");

        let all = orders(&(0..instance.stops().len()).collect::<Vec<_>>());
        let splits = all.iter().filter_map(|order| split(&instance, order).ok());
        let least = splits.map(|tour| check(&instance, &tour).unwrap()).fold(f64::MAX, f64::min);
        assert!((least - best).abs() < 1e-9, "case {case}: {least} is not {best}");
    }
}

#[test]
fn every_tour_keeps_to_its_rules_and_polishing_never_hurts() {
    let mut rng = Rng::seed_from_u64(2);
    for case in 0..200 {
        let instance = random_instance(2 + case % 40, &mut rng);
        let Solution { tour, cost, truck_only_cost } =
            Search::iterations(1500).solve(&instance).unwrap();
        assert_eq!(check(&instance, &tour), Ok(cost));
        assert!(cost <= truck_only_cost);
        assert!(check(&instance, &polish(&instance, &tour).unwrap()).unwrap() <= cost);
    }
}

#[test]
fn an_iteration_limit_gives_one_tour_on_any_number_of_threads() {
    let mut rng = Rng::seed_from_u64(3);
    for stops in [60, 1300, 1301, 1302, 1900] {
        let instance = random_instance(stops, &mut rng);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Search::iterations(60_000).solve(&instance).unwrap())
        };
        assert_eq!(on(1), on(3));
    }
}

fn scattered(stops: usize, rng: &mut Rng) -> Instance {
    let points: Vec<Point> = (0..stops).map(|_| [rng.random(), rng.random()]).collect();
    Instance::from_points(&points).unwrap()
}

#[test]
fn a_drone_that_cannot_fly_saves_nothing() {
    let mut rng = Rng::seed_from_u64(5);
    for (stops, iterations) in [(30, 100), (100, 2000), (1000, 10_000)] {
        let grounded = Rules { range: 1e-9, ..Rules::default() };
        let instance = scattered(stops, &mut rng).with_rules(grounded).unwrap();
        let solution = Search::iterations(iterations).solve(&instance).unwrap();
        assert_eq!(solution.cost, solution.truck_only_cost);
        // Nor does a tour from elsewhere, however much better it is than a short search's.
        let compared = Search::iterations(1).compare(&instance, solution.tour).unwrap();
        assert!(compared.truck_only_cost <= compared.cost);
    }
}

#[test]
fn the_truck_alone_is_solved_nearly_as_well_as_with_the_whole_budget() {
    let mut rng = Rng::seed_from_u64(6);
    let plane = scattered(1000, &mut rng);
    let road = |leg: usize| plane.truck_time(leg / 1000, leg % 1000) * rng.random_range(1.0..1.3);
    let roads = plane.clone().with_truck_times((0..1_000_000).map(road).collect::<Vec<_>>());
    let cases = [(plane.clone(), 10_000), (plane, 300_000), (roads.unwrap(), 300_000)];
    for (instance, iterations) in cases {
        let search = Search::iterations(iterations);
        let beside_the_drone = search.solve(&instance).unwrap().truck_only_cost;
        let alone = search.solve(&instance.without_drone()).unwrap().cost;
        assert!(beside_the_drone < 1.01 * alone, "{beside_the_drone} against {alone}");
    }
}

#[test]
fn the_truck_finds_the_known_best_tour_of_a_lattice() {
    // No leg is shorter than 1, and a lattice with an even side has a tour of such legs alone.
    let points: Vec<_> = (0..400).map(|at| [f64::from(at / 20), f64::from(at % 20)]).collect();
    let rules = Rules { truck_stop_time: 0.5, ..Rules::default() };
    let instance = Instance::from_points(&points).unwrap().with_rules(rules).unwrap();
    let instance = instance.with_depot(57).unwrap().without_drone();
    assert_eq!(Search::iterations(300_000).solve(&instance).unwrap().cost, 400.0 + 399.0 * 0.5);
}

#[test]
fn no_play_of_the_game_meets_a_dead_end_or_breaks_a_rule() {
    let mut rng = Rng::seed_from_u64(7);
    for case in 0..400 {
        let stops = 2 + case % 25;
        let instance = without_loops(random_instance(stops, &mut rng));
        let mut delivery = Delivery::new(instance.into());
        while delivery.turn().is_some() {
            let allowed: Vec<_> = (0..stops).filter(|&stop| delivery.allows(stop)).collect();
            delivery.play(allowed[rng.random_range(..allowed.len())]);
        }
        let cost = check(delivery.instance(), &delivery.tour()).unwrap();
        assert!((cost - delivery.time()).abs() < 1e-9, "case {case}");
    }
}

#[test]
fn an_observer_ends_a_long_search_with_a_whole_tour() {
    let instance = random_instance(700, &mut Rng::seed_from_u64(4));
    let solution = Search::seconds(1e6).solve_with(&instance, |_| ControlFlow::Break(())).unwrap();
    assert_eq!(check(&instance, &solution.tour), Ok(solution.cost));
}

#[test]
fn extreme_instances_have_their_obvious_costs() {
    let cost = |points: &[Point], rules: Rules| {
        let instance = Instance::from_points(points).unwrap().with_rules(rules).unwrap();
        Search::iterations(5000).solve(&instance).unwrap().cost
    };
    let (usual, pair) = (Rules::default(), [[0.0, 0.0], [3.0, 4.0]]);
    assert_eq!(cost(&pair[..1], usual), 0.0);
    assert_eq!(cost(&pair, usual), 5.0);
    assert_eq!(cost(&pair, usual.without_loops()), 10.0);
    assert_eq!(cost(&pair, Rules { flight_limit: 5.0, ..usual }), 5.0);
    assert_eq!(cost(&pair, Rules { flight_limit: 4.99, ..usual }), 10.0);
    assert_eq!(cost(&[[7.0, 7.0]; 3000], usual), 0.0);
    // A very fast drone serves everyone while the truck stays at home.
    let star = [[0.0, 0.0], [50.0, 0.0], [0.0, 50.0], [-50.0, 0.0], [0.0, -50.0], [30.0, 40.0]];
    assert!((cost(&star, Rules { drone_speed: 100.0, ..usual }) - 5.0).abs() < 1e-9);
}

#[test]
fn the_checker_prices_by_hand_and_names_each_rule() {
    let mut stops =
        [[0.0, 0.0], [4.0, 0.0], [4.0, 3.0], [8.0, 0.0]].map(|point| Stop::new("", point));
    stops[3].drone_may_serve = false;
    let times = Rules {
        launch_time: 0.5,
        landing_time: 0.25,
        truck_stop_time: 1.0,
        drone_stop_time: 2.0,
        ..Rules::default()
    };
    let verdict = |rules: Rules, operations: &[(&[usize], Option<usize>)]| {
        let instance =
            Instance::new(stops.to_vec(), Space::Plane).unwrap().with_rules(rules).unwrap();
        let operations =
            operations.iter().map(|&(truck, drone)| Operation { truck: truck.to_vec(), drone });
        check(&instance, &Tour { operations: operations.collect() })
    };
    let good: &[(&[usize], _)] = &[(&[0, 1], Some(2)), (&[1, 3, 0], None)];
    // The drone's 4 + 2 outlast the truck's 4 + 1. Then come 4 + 1 and 8.
    assert_eq!(verdict(times, good), Ok(0.5 + 6.0 + 0.25 + 5.0 + 8.0));

    use Violation::*;
    let strict = times.without_loops();
    let limited = Rules { flight_limit: 3.0, ..times };
    assert_eq!(verdict(limited, good), Err(OutOfRange { operation: 0, time: 4.0, limit: 3.0 }));
    // Aloft, the drone's stop and its landing count too, but not its launch.
    let aloft = |flight_limit| Rules { flight_limit, flight_time: FlightTime::Aloft, ..times };
    assert_eq!(verdict(aloft(6.25), good), verdict(times, good));
    assert_eq!(verdict(aloft(6.0), good), Err(OutOfRange { operation: 0, time: 6.25, limit: 6.0 }));
    // Here it waits for the truck, which takes 8 + 1 and 4 + 1.
    let waiting: &[(&[usize], _)] = &[(&[0, 3, 1], Some(2)), (&[1, 0], None)];
    assert_eq!(
        verdict(aloft(9.0), waiting),
        Err(OutOfRange { operation: 0, time: 14.25, limit: 9.0 })
    );
    assert!(verdict(Rules { flight_limit: 4.0, range: 8.0, ..times }, waiting).is_ok());
    // Rounding the times down makes no flight shorter.
    let short = Rules { range: 7.0, round_down: true, ..times };
    assert_eq!(verdict(short, good), Err(TooFar { operation: 0, distance: 8.0, range: 7.0 }));
    assert_eq!(verdict(times, &[(&[], None)]), Err(NoTruck { operation: 0 }));
    assert_eq!(verdict(times, &[(&[0, 4], None)]), Err(UnknownStop { operation: 0, stop: 4 }));
    assert_eq!(verdict(times, &good[1..]), Err(Disconnected { operation: 0, start: 1, truck: 0 }));
    assert_eq!(verdict(times, &good[..1]), Err(EndsAway { stop: 1 }));
    assert_eq!(verdict(times, &[(&[0, 1, 3, 0], None)]), Err(Unserved { stop: 2 }));
    assert_eq!(verdict(times, &[(&[0, 1, 2, 3, 0], Some(2))]), Err(ServedTwice { stop: 2 }));
    assert_eq!(
        verdict(times, &[(&[0, 1, 2, 0], Some(3))]),
        Err(NotForDrone { operation: 0, stop: 3 })
    );
    assert_eq!(verdict(strict, &[(&[0, 1, 3, 0], Some(2))]), Err(Loop { operation: 0 }));
    assert_eq!(verdict(strict, &[(&[0, 1, 3, 1], None)]), Err(Revisit { operation: 0, stop: 1 }));
    assert_eq!(verdict(strict, &[(&[0, 1, 0, 3], None)]), Err(Revisit { operation: 0, stop: 0 }));
}
