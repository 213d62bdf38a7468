//! A replay as a looping GIF, without captions.

use rayon::prelude::*;
use resvg::{tiny_skia, usvg};

use crate::{Error, Replay};

/// The colour quantiser's trade from 1, the best, to 30, the fastest. The pictures are plain.
const QUANTISER_SPEED: i32 = 20;

/// Marks a file as one that may be replaced.
pub(crate) const COMMENT: &[u8] = b"A replay by marl";

pub(crate) fn encode(replay: &Replay) -> Result<Vec<u8>, Error> {
    let (width, height) = (replay.canvas.width, replay.canvas.height);
    let frames = replay.frames.par_iter().map(|frame| {
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{}</svg>"#,
            frame.shapes
        );
        let tree = usvg::Tree::from_str(&svg, &Default::default(), &Default::default())
            .map_err(Error::drawing)?;
        let mut picture =
            tiny_skia::Pixmap::new(width.into(), height.into()).expect("a canvas has margins");
        picture.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::identity(), &mut picture.as_mut());
        let mut image =
            gif::Frame::from_rgba_speed(width, height, picture.data_mut(), QUANTISER_SPEED);
        image.delay = (frame.milliseconds / 10) as u16;
        image.make_lzw_pre_encoded();
        Ok(image)
    });
    let frames = frames.collect::<Result<Vec<_>, Error>>()?;

    let write = || {
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        encoder.write_raw_extension(gif::Extension::Comment.into(), &[COMMENT])?;
        frames.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
        encoder.into_inner()
    };
    write().map_err(Error::drawing)
}
