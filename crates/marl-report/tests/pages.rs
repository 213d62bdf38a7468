//! What the files hold, read back by other means.

use std::fs;

use marl_core::scene::{Colour, Scene};
use marl_report::Replay;

const HOSTILE: &str = r#""><script>alert(1)</script>"#;

/// A disc of radius 1 that moves up from (0, 0) to (0, 8).
fn rising_disc() -> Replay {
    let scenes = [0.0, 4.0, 8.0].map(|y| {
        let mut scene = Scene::new(HOSTILE);
        scene.disc([0.0, y], 1.0, Colour::Team(1)).named(HOSTILE);
        scene
    });
    Replay::new(HOSTILE, scenes.into())
}

fn saved(name: &str) -> Result<Vec<u8>, marl_report::Error> {
    let folder = tempfile::tempdir().unwrap();
    rising_disc().save(&folder.path().join(name))?;
    Ok(fs::read(folder.path().join(name)).unwrap())
}

#[test]
fn titles_captions_and_names_stay_text() {
    for name in ["replay.html", "replay.SVG"] {
        let text = String::from_utf8(saved(name).unwrap()).unwrap();
        assert!(text.contains("alert(1)") && !text.contains("<script>alert"));
        assert_eq!(text.matches("<circle").count(), 3);
    }
}

#[test]
fn a_gif_has_a_frame_for_each_scene_with_y_upward() {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let bytes = saved("replay.gif").unwrap();
    let frames = options.read_info(bytes.as_slice()).unwrap().into_iter();
    let middle_rows = frames.map(|frame| {
        let frame = frame.unwrap();
        let pixels = frame.buffer.chunks(4).enumerate();
        let red: Vec<_> =
            pixels.filter(|(_, pixel)| pixel[1] < 100).map(|(index, _)| index).collect();
        red[red.len() / 2] / usize::from(frame.width)
    });
    // Ten units fill 760 pixels, inside a margin of 20.
    let middle_rows: Vec<_> = middle_rows.collect();
    assert_eq!(middle_rows.len(), 3);
    assert!(
        middle_rows.iter().zip([704, 400, 96]).all(|(row, expected)| row.abs_diff(expected) <= 1)
    );
}

#[test]
fn an_unknown_extension_is_refused() {
    let message = saved("replay.mp4").unwrap_err().to_string();
    assert!(message.ends_with("replay.mp4: the name must end in .html or .gif or .svg"));
}
