//! Recordings for tests, written byte by byte so that no library reads what it wrote itself.
#![allow(dead_code, reason = "each test program uses a part")]

use std::f64::consts::TAU;
use std::path::Path;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// A WAV file's format tag, and the bits in a sample.
pub type Coding = (u16, u16);

pub const PCM_16: Coding = (1, 16);
pub const FLOAT_32: Coding = (3, 32);

/// The channels take turns in `samples`. A chunk of odd length stands before the data, as in tagged files.
pub fn wav((tag, bits): Coding, channels: u16, rate: u32, samples: &[f64]) -> Vec<u8> {
    let coded = |&sample: &f64| match (tag, bits) {
        (3, 32) => (sample as f32).to_le_bytes().to_vec(),
        (3, _) => sample.to_le_bytes().to_vec(),
        (_, 8) => vec![(128.0 + 127.0 * sample).round() as u8],
        _ => ((sample * 2f64.powi(i32::from(bits) - 1)).round() as i32).to_le_bytes()[..usize::from(bits / 8)].to_vec(),
    };
    let chunk = |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let frame = channels * bits / 8;
    let [shape, sizes] = [[tag, channels], [frame, bits]].map(|two| two.map(u16::to_le_bytes).concat());
    let format = [shape, [rate, rate * u32::from(frame)].map(u32::to_le_bytes).concat(), sizes].concat();
    let data: Vec<u8> = samples.iter().flat_map(coded).collect();
    let parts = [b"WAVE".to_vec(), chunk(b"fmt ", &format), chunk(b"note", b"odd"), vec![0], chunk(b"data", &data)];
    chunk(b"RIFF", &parts.concat())
}

/// `dtype` is as NumPy writes it, such as `<f4`, and `shape` is a tuple without its brackets.
pub fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{:117}\n", format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\x00", &118u16.to_le_bytes()[..], header.as_bytes(), data].concat()
}

pub fn npy_of(width: usize, values: &[f32]) -> Vec<u8> {
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    npy("<f4", false, &format!("{}, {width}", values.len() / width), &data)
}

pub fn tone(hertz: f64, seconds: f64, rate: u32) -> impl Iterator<Item = f64> {
    (0..(seconds * f64::from(rate)) as u32).map(move |at| 0.5 * (TAU * hertz * f64::from(at) / f64::from(rate)).sin())
}

/// So many tones of random lengths, each followed by a short pause, and their names.
pub fn melody(seed: u64, notes: usize, rate: u32) -> (Vec<f64>, String) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut samples, mut names) = (Vec::new(), Vec::new());
    for _ in 0..notes {
        let (name, hertz) = [("low", 300.0), ("mid", 1100.0), ("high", 2600.0)][random.random_range(0..3)];
        samples.extend(tone(hertz, random.random_range(0.09..0.2), rate).chain(tone(0.0, 0.07, rate)));
        names.push(name);
    }
    (samples, names.join(" "))
}

/// Writes `NAME.tsv`, and in the folder `NAME` a melody of one to three notes for each seed, at mixed rates.
pub fn write_melodies(folder: &Path, name: &str, seeds: std::ops::Range<u64>) {
    std::fs::create_dir_all(folder.join(name)).unwrap();
    let row = |seed: u64| {
        let rate = [8_000, 16_000, 11_025, 8_000][seed as usize % 4];
        let (samples, names) = melody(seed, 1 + seed as usize % 3, rate);
        std::fs::write(folder.join(format!("{name}/{seed}.wav")), wav(PCM_16, 1, rate, &samples)).unwrap();
        format!("{name}/{seed}.wav\t{names}\n")
    };
    std::fs::write(folder.join(format!("{name}.tsv")), seeds.map(row).collect::<String>()).unwrap();
}
