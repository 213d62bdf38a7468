//! Times the 20-against-10 game on one core.
//!
//!     cargo bench --bench game

use std::hint::black_box;
use std::time::Instant;

use intercept_sim::{Field, Intercept, InterceptGame, PursuerScript, Variety};
use marl_core::evaluation::evaluate;
use marl_core::game::Outcome;
use marl_core::{DeviceKind, Policy, Random, Rng, Task};
use rand::SeedableRng;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EPISODES: u64 = 2000;

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let settings = Intercept::default();
    println!("{:>9.0} steps a second: the rules alone", rules_alone(&settings));

    let policies: [(&dyn Policy<_>, _); 2] = [
        (&Random, "with the intruders' script, groups and rewards, and random pursuers"),
        (&PursuerScript::AssignLead, "under `assign-lead`"),
    ];
    for (policy, description) in policies {
        println!(
            "{:>9.0} steps a second: {description}",
            steps_a_second(&settings, policy, EPISODES)?
        );
    }

    let pretrained = intercept_sim::pretrained(&DeviceKind::Cpu.open()?)?;
    let large = Intercept { pursuers: 200, intruders: 100, ..settings.clone() };
    let small = steps_a_second(&settings, &pretrained, EPISODES)?;
    let large = steps_a_second(&large, &pretrained, EPISODES / 20)?;
    println!("{small:>9.0} steps a second: under `pretrained`");
    println!(
        "{large:>9.0} steps a second: the same at 200 against 100, which costs {:.1}x",
        small / large
    );
    Ok(())
}

fn steps_a_second(
    settings: &Intercept,
    policy: &dyn Policy<InterceptGame>,
    episodes: u64,
) -> anyhow::Result<f64> {
    let start = Instant::now();
    let summary = evaluate(&settings.game(), &[policy], episodes as usize, 0)?;
    Ok(summary.value("mean_steps").unwrap_or_default() * episodes as f64
        / start.elapsed().as_secs_f64())
}

/// Replays episodes that `assign-lead` has played against `direct`, resets included, so that the
/// play is real and the choosing is not timed.
fn rules_alone(settings: &Intercept) -> f64 {
    let start = |seed| {
        let mut rng = Rng::seed_from_u64(seed);
        (Field::start(settings, &Variety::NONE, &mut rng), rng)
    };
    let record = |seed| {
        let ((mut field, mut rng), mut steps) = (start(seed), Vec::new());
        loop {
            let mut pursuers = vec![0.0; settings.pursuers];
            PursuerScript::AssignLead.turns(&field, |pursuer, turn| pursuers[pursuer] = turn);
            let intruders = (0..settings.intruders).map(|i| settings.opponent.turn(&field, i, 0.0));
            let intruders: Vec<_> = intruders.collect();
            let outcome = field.step(&pursuers, &intruders, &mut rng);
            steps.push((pursuers, intruders));
            if outcome != Outcome::Running {
                return steps;
            }
        }
    };
    let episodes: Vec<_> = (0..EPISODES).map(record).collect();

    let clock = Instant::now();
    for (seed, steps) in (0..).zip(&episodes) {
        let (mut field, mut rng) = start(seed);
        for (pursuers, intruders) in steps {
            black_box(field.step(pursuers, intruders, &mut rng));
        }
    }
    episodes.iter().map(Vec::len).sum::<usize>() as f64 / clock.elapsed().as_secs_f64()
}
