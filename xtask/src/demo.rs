//! `cargo xtask demo`.

use std::fs;
use std::path::{self, Path, PathBuf};

use crate::process::{Run, command, target};
use crate::{Result, release};

const WIDTH: usize = 1280;
const HEIGHT: usize = 720;

/// Builds the command, lists the devices, and blurs `image`, or a test picture, on the best one.
pub fn run(image: Option<&Path>) -> Result {
    if let Some(image) = image {
        // A mistyped name should not cost a build.
        fs::metadata(image).map_err(|error| format!("cannot read {}: {error}", image.display()))?;
    }
    let umat = release::build()?;
    let folder = target()?.join("demo");
    fs::create_dir_all(&folder)?;
    let original = match image {
        Some(image) => path::absolute(image)?,
        None => draw_picture(&umat, &folder)?,
    };
    // The original's format can hold the result, whatever its type and channels.
    let blurred = folder.join("blurred").with_extension(original.extension().unwrap_or("png".as_ref()));

    command(&umat, "devices").run()?;
    command(&umat, "run").args([&original, &blurred]).arg("gaussian_blur:ksize=11,sigma=3").run()?;
    println!("\nBefore: {}\nAfter:  {}", original.display(), blurred.display());
    Ok(())
}

/// Saves the picture as an array, which takes no encoder, and has the command turn that into a PNG.
fn draw_picture(umat: &Path, folder: &Path) -> Result<PathBuf> {
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({HEIGHT}, {WIDTH}, 3)}}\n");
    let mut bytes = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    bytes.extend((0..HEIGHT).flat_map(|y| (0..WIDTH).flat_map(move |x| pixel(x, y))));

    let (array, picture) = (folder.join("picture.npy"), folder.join("picture.png"));
    fs::write(&array, bytes)?;
    command(umat, "run").args([&array, &picture]).read()?;
    fs::remove_file(array)?;
    Ok(picture)
}

/// Rings that narrow outwards, over a sweep of colour: the blur keeps the wide ones and erases the fine ones.
fn pixel(x: usize, y: usize) -> [u8; 3] {
    let ring = (x.abs_diff(WIDTH / 2).pow(2) + y.abs_diff(HEIGHT / 2).pow(2)) / 3000;
    let (across, down) = ((x * 255 / WIDTH) as u8, (y * 255 / HEIGHT) as u8);
    if ring.is_multiple_of(2) { [255 - across, down, across] } else { [24; 3] }
}
