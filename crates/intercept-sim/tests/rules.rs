//! The rules, on positions that can be worked out by hand.

use intercept_sim::{Fate, Field, Formation, Intercept, Player, Rules, Variety, Vector};
use marl_core::game::Outcome;
use marl_core::{Rng, Task};
use rand::SeedableRng;

fn player(x: f64, y: f64, speed_along_x: f64) -> Player {
    Player::new(Vector::new(x, y), Vector::x() * speed_along_x, speed_along_x.abs())
}

/// One step in which nobody turns.
fn step(rules: Rules, pursuers: &[Player], intruders: &[Player]) -> (Field, Outcome) {
    let mut field = Field::new(rules, pursuers.into(), intruders.into());
    let outcome = field.step(&[0.0; 9], &[0.0; 9], &mut Rng::seed_from_u64(0));
    (field, outcome)
}

fn fates(team: &[Player]) -> Vec<Fate> {
    team.iter().map(|player| player.fate).collect()
}

fn sure() -> Rules {
    Rules { tag_chance: 1.0, ..Rules::default() }
}

#[test]
fn a_player_turns_left_and_then_moves() {
    let mut field = Field::new(sure(), vec![player(0.0, 0.0, 1.25)], vec![player(90.0, 0.0, -1.0)]);
    field.step(&[7.0], &[0.0], &mut Rng::seed_from_u64(0));
    let expected = 1.25 * Vector::new(0.2f64.cos(), 0.2f64.sin());
    assert!((field.pursuers[0].position - expected).norm() < 1e-12);
}

#[test]
fn passing_within_range_in_mid_step_is_an_attempt() {
    // They start and end more than 5 apart.
    let passing = |y| step(sure(), &[player(50.0, 0.0, 5.0)], &[player(55.0, y, -5.0)]);
    assert_eq!(passing(1.99).0.intruders[0].fate, Fate::Tagged);
    assert_eq!(passing(1.99).1, Outcome::Terminated);
    assert_eq!(passing(2.01).1, Outcome::Running);
}

#[test]
fn the_nearest_attempt_goes_first_and_a_miss_lets_the_next_one_try() {
    let (pursuers, intruder) =
        ([player(50.0, 1.5, 1.0), player(50.0, -1.0, 1.0)], [player(51.0, 0.0, -1.0)]);
    assert_eq!(fates(&step(sure(), &pursuers, &intruder).0.pursuers), [Fate::Playing, Fate::Spent]);

    let (field, outcome) = step(Rules { tag_chance: 0.0, ..sure() }, &pursuers, &intruder);
    assert_eq!((fates(&field.pursuers), outcome), (vec![Fate::Spent; 2], Outcome::Running));
}

#[test]
fn a_tag_comes_before_a_breach_and_the_time_limit_is_a_truncation() {
    let intruders = [player(10.5, 0.0, -1.0), player(-10.5, 0.0, 1.0)];
    let (field, _) = step(sure(), &[player(8.0, 0.0, 1.0)], &intruders);
    assert_eq!(fates(&field.intruders), [Fate::Tagged, Fate::Breached]);
    let (_, outcome) = step(Rules { max_steps: 1, ..sure() }, &[], &[player(50.0, 0.0, -1.0)]);
    assert_eq!(outcome, Outcome::Truncated);
}

#[test]
fn only_near_teammates_in_play_touch() {
    let gone = Player { fate: Fate::Spent, ..player(1.0, 5.1, 1.0) };
    let team = [player(0.0, 0.0, 1.0), player(0.0, 5.0, 1.0), player(0.0, 0.9, 1.0), gone];
    let (field, _) = step(sure(), &team, &[player(90.0, 0.0, -1.0)]);
    let touching: Vec<_> = field.pursuers.iter().map(|player| player.is_touching).collect();
    assert_eq!(touching, [true, false, true, false]);
}

#[test]
fn the_game_keeps_the_contract() {
    let settings = Intercept::default().in_scenario("weave").unwrap();
    marl_core::game::check(&settings.training_game()).unwrap();
    marl_core::game::check(&settings.duel()).unwrap();
}

#[test]
fn no_episode_starts_finished() {
    for scenario in Intercept::scenarios() {
        let settings = Intercept::default().in_scenario(scenario.name).unwrap();
        for seed in 0..500 {
            let rng = &mut Rng::seed_from_u64(seed);
            let mut field = Field::start(&settings, &settings.training, rng);
            assert!(
                (settings.pursuers.div_ceil(2)..=settings.pursuers).contains(&field.pursuers.len())
            );
            assert_eq!(field.step(&[0.0; 20], &[0.0; 10], rng), Outcome::Running);
            assert_eq!(field.count(Fate::Playing), 10);
            assert!(
                field.pursuers.iter().all(|pursuer| pursuer.is_playing() && !pursuer.is_touching)
            );
        }
    }
}

#[test]
fn the_split_formation_is_three_three_four() {
    let mut settings = Intercept { formation: Formation::Split, ..Intercept::default() };
    (settings.start.jitter, settings.start.bearing_range) = (0.0, 0.0);
    let field = Field::start(&settings, &Variety::NONE, &mut Rng::seed_from_u64(0));
    let (x, y) = (100.0 * 0.7f64.cos(), 100.0 * 0.7f64.sin());
    for (index, x, y) in [(1, x, y), (4, x, -y), (6, 120.0, -9.0), (9, 120.0, 9.0)] {
        assert!((field.intruders[index].position - Vector::new(x, y)).norm() < 1e-9);
    }
}
