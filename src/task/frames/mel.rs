//! The front end for sound: the log energies of mel bands, a hundred times a second.
//!
//! Each window of 25 ms is analysed at the same 128 frequencies, whatever the sample rate. At 8 kHz they are those of
//! a 256-point FFT. So recordings at different rates give the same frames without being resampled, and the Fourier
//! transform is one matrix product, which has the same bits on every processor.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::sync::{Arc, LazyLock, Mutex};

use ndarray::Array2;

use crate::cores::locked;
use crate::kernel::{Block, LANES, add_product};
use crate::recording::{BANDS, FRAMES_PER_SECOND, TOP_HERTZ, mel, mel_to_hertz};

const WINDOWS_PER_SECOND: usize = 40;
const FREQUENCIES: usize = 128;
/// Added to each energy, as a share of the recording's highest, so that anything 40 dB quieter looks alike.
const FLOOR: f32 = 1e-4;
/// The windows in one product.
const AT_ONCE: usize = 96;
/// Waves are kept for this many sample rates.
const KEPT_RATES: usize = 12;

fn product(left: &Array2<f32>, right: &Array2<Block>) -> Array2<Block> {
    let mut sums = Array2::default((left.nrows(), right.ncols()));
    add_product(sums.view_mut(), left.view(), right.view());
    sums
}

fn hertz(frequency: usize) -> f64 {
    (frequency * TOP_HERTZ) as f64 / FREQUENCIES as f64
}

/// For each frequency, its weight in each band. A band is a triangle of height 1, with corners evenly spaced in mel.
static TRIANGLES: LazyLock<Array2<Block>> = LazyLock::new(|| {
    let corner = |place: usize| mel_to_hertz(mel(TOP_HERTZ as f64) * place as f64 / (BANDS + 1) as f64);
    let weight = |frequency: usize, band: usize| {
        let [low, peak, high] = [band, band + 1, band + 2].map(corner);
        let rising = (hertz(frequency) - low) / (peak - low);
        let falling = (high - hertz(frequency)) / (high - peak);
        rising.min(falling).max(0.0) as f32
    };
    Array2::from_shape_fn((FREQUENCIES, BANDS.div_ceil(LANES)), |(frequency, block)| {
        Block(std::array::from_fn(|lane| weight(frequency, block * LANES + lane)))
    })
});

/// For each sample of a window: the cosine and the sine of each frequency, under a Hann window.
fn waves(rate: usize) -> Array2<Block> {
    let samples = (rate + WINDOWS_PER_SECOND / 2) / WINDOWS_PER_SECOND;
    let mut waves = Array2::<Block>::default((samples, 2 * FREQUENCIES / LANES));
    for ((sample, block), values) in waves.indexed_iter_mut() {
        let hann = 0.5 - 0.5 * libm::cos(TAU * sample as f64 / (samples - 1) as f64);
        for (pair, frequency) in values.0.as_chunks_mut().0.iter_mut().zip(block * LANES / 2..) {
            let (sine, cosine) = libm::sincos(TAU * hertz(frequency) * sample as f64 / rate as f64);
            *pair = [(hann * cosine) as f32, (hann * sine) as f32];
        }
    }
    waves
}

/// Making the waves takes longer than analysing a short recording.
fn kept_waves(rate: usize) -> Arc<Array2<Block>> {
    static KEPT: LazyLock<Mutex<HashMap<usize, Arc<Array2<Block>>>>> = LazyLock::new(Mutex::default);
    let mut kept = locked(&KEPT);
    if kept.len() > KEPT_RATES {
        kept.clear();
    }
    kept.entry(rate).or_insert_with(|| waves(rate).into()).clone()
}

/// [`BANDS`] numbers for each frame. A sound that is shorter than a window is followed by silence.
pub fn log_energies(mut samples: Vec<f32>, rate: usize) -> Vec<f32> {
    let waves = kept_waves(rate);
    let window = waves.nrows();
    samples.resize(samples.len().max(window), 0.0);
    // A file of floats may have any scale, and the squares must not overflow.
    let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    samples.iter_mut().for_each(|sample| *sample /= peak);

    let frames = 1 + (samples.len() - window) * FRAMES_PER_SECOND / rate;
    let mut energies = Vec::with_capacity(frames * BANDS);
    for first in (0..frames).step_by(AT_ONCE) {
        let count = AT_ONCE.min(frames - first);
        let mut windows = Array2::zeros((count, window));
        for (mut row, frame) in windows.rows_mut().into_iter().zip(first..) {
            row.assign(&ndarray::aview1(&samples[frame * rate / FRAMES_PER_SECOND..][..window]));
        }
        let spectra = product(&windows, &waves);
        let powers = Array2::from_shape_fn((count, FREQUENCIES), |(frame, frequency)| {
            let [real, imaginary] = spectra[(frame, 2 * frequency / LANES)].0.as_chunks().0[frequency % (LANES / 2)];
            real * real + imaginary * imaginary
        });
        for bands in product(&powers, &TRIANGLES).rows() {
            energies.extend(bands.iter().flat_map(|block| block.0).take(BANDS));
        }
    }

    let highest = energies.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    energies.iter_mut().for_each(|energy| *energy = libm::logf(*energy / highest + FLOOR));
    energies
}
