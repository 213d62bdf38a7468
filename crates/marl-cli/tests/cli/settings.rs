//! Every setting is either read or refused.

use marl_core::run::RunFolder;

use crate::fixtures::shell_with;
use crate::{Shell, assert_refused};

#[test]
fn a_setting_that_would_be_ignored_is_refused() {
    let shell = Shell::new();
    shell.write("full.toml", "learner.channel.scheduler = 'full'");
    for line in [
        "train navigation --algo idqn --set learner.channel.scheduler=full",
        "train navigation --algo idqn --config full.toml",
        "train navigation --algo dial --set learner.channel.scheduler=top",
        "train navigation --algo dial --set learner.channel.k=2",
        "train navigation --algo dial-k --set learner.entropy=0.1",
        "train navigation --algo coma --set learner.channel.l=3",
        "train navigation --set learner.channel.slots=4",
        "train navigation --config full.toml --set learner.generator_share=0.5",
        "train pendulum --set learner.network.heads=4",
        "train cartpole --set learner.network.uniform_attention=true",
        "train cartpole --algo a3c --set learner.network.head_width=4",
        "train cartpole --algo ddpg --set learner.noise=0.5",
        "train intercept --set learner.target_entropy=-2",
        "train intercept --algo sac --set learner.weigh_rewards=false",
        "train intercept --set game.reward.breach=1",
        "train spread --set learner.weigh_rewards=false",
        "eval intercept --set game.start.wing_angle=1",
        "eval intercept --set game.training.scattered=1",
        "watch grid --set game.training.shaped=true --out replay.svg",
    ] {
        assert_refused(&mut shell.command(line), "would have no effect, since");
    }
    assert!(!shell.0.path().join("runs").exists());

    for line in [
        "train navigation --algo dial-k --set learner.channel.k=2 --steps 1",
        "train pendulum --algo ddpg --set learner.noise=0.5 --steps 1",
        "train intercept --algo adversarial --set game.reward.breach=1 --steps 1",
        "eval intercept --set game.start.wing_angle=1 --scenario all --policy assign --episodes 1",
    ] {
        shell.run(line);
    }
}

#[test]
fn saved_settings_repeat_a_run_whose_preset_has_settings_for_other_algorithms() {
    let shell = Shell::new();
    shell.run("train grid --algo dqn --preset paper --steps 1 --out first");
    shell.run("train grid --config first/settings.toml --out second");
    assert_eq!(shell.read("first/settings.toml"), shell.read("second/settings.toml"));
}

#[test]
fn a_stored_run_that_recorded_an_unused_setting_can_be_repeated() {
    let shell = shell_with("version-1/runs/navigation-idqn");
    let train = "train navigation --config settings.toml";
    let notes = shell.notes(&format!("{train} --out again"));
    assert!(notes.contains("`learner.network.speaker` would have no effect"), "{notes}");
    let settings =
        |run: &str| RunFolder::open(shell.0.path().join(run)).unwrap().settings().to_string();
    assert_eq!(settings("again"), settings("."));
    assert_refused(&mut shell.command(&format!("{train} --set learner.entropy=0.5")), "no effect");
}

#[test]
fn a_point_between_thousands_is_not_read_as_a_decimal_point() {
    assert_refused(&mut Shell::new().command("train cartpole --steps 100.000"), "whole number");
}

#[test]
fn a_sweep_may_share_a_setting_that_only_some_variants_read() {
    let shell = Shell::new();
    let sweep = |variants: &str| {
        let shared = "task = 'navigation'
            seeds = [0]
            settings = { run.steps = 1, learner.generator_share = 0.5 }
            evaluation.episodes = 1";
        shell.write("sweep.toml", &format!("{shared}\nvariants = {{ {variants} }}"));
        shell.command("sweep sweep.toml --out here")
    };
    assert_refused(&mut sweep("a.algo = 'idqn'"), "[settings]: `learner.generator_share` would");
    assert_refused(&mut sweep("a = {}, b = { algo = 'idqn', learner.clip = 0 }"), "variant `b`");
    assert!(sweep("a = {}, b.algo = 'idqn'").output().unwrap().status.success());

    // Such a run has recorded the setting, and still opens and resumes.
    let runs = std::fs::read_dir(shell.0.path().join("here/runs")).unwrap();
    let mut names = runs.map(|run| run.unwrap().file_name().into_string().unwrap());
    let run = format!("here/runs/{}", names.find(|name| name.starts_with("idqn")).unwrap());
    shell.run(&format!("eval navigation --policy {run} --episodes 1"));
    std::fs::remove_file(shell.0.path().join(&run).join("policy.bin")).unwrap();
    shell.run(&format!("train --resume {run} --steps 2000"));
}
