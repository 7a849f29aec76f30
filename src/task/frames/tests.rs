use std::f64::consts::TAU;

use super::*;
use crate::fuzz::fuzz;
use crate::kernel::Simd;
use crate::recording::BANDS;
use crate::sounds::{FLOAT_32, PCM_16, melody, npy, npy_of, tone, wav};

fn read_bytes(bytes: &[u8]) -> Result<Frames, Fault> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path())
}

/// The front end as a textbook has it, for 8 kHz.
fn plain_log_mel(samples: &[f64]) -> Vec<f64> {
    let corner = |place: usize| 700.0 * ((1.0 + 4000.0 / 700f64).powf(place as f64 / 21.0) - 1.0);
    let mut energies = Vec::new();
    for window in samples.windows(200).step_by(80) {
        let power = |bin: usize| {
            let part = |wave: fn(f64) -> f64| {
                let hann = |at: usize| (std::f64::consts::PI * at as f64 / 199.0).sin().powi(2);
                (0..200).map(|at| window[at] * hann(at) * wave(TAU * (bin * at) as f64 / 256.0)).sum::<f64>()
            };
            part(f64::cos).powi(2) + part(f64::sin).powi(2)
        };
        let powers: Vec<f64> = (0..=128).map(power).collect();
        energies.extend((0..20).map(|band| {
            let [low, peak, high] = [band, band + 1, band + 2].map(corner);
            let weight = |hertz: f64| ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak)).max(0.0);
            powers.iter().enumerate().map(|(bin, power)| weight(bin as f64 * 8000.0 / 256.0) * power).sum::<f64>()
        }));
    }
    let highest = energies.iter().copied().fold(0.0, f64::max);
    energies.iter().map(|energy| (energy / highest + 1e-4).ln()).collect()
}

fn farthest(a: &[f32], b: impl IntoIterator<Item = f32>) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn the_front_end_is_the_textbooks_and_has_the_same_bits_on_every_instruction_set() {
    let (samples, _) = melody(1, 6, 8_000);
    let file = wav(FLOAT_32, 1, 8_000, &samples);
    let (frames, plain) = (read_bytes(&file).unwrap(), plain_log_mel(&samples));
    assert_eq!(frames.values.len(), plain.len());
    assert!(frames.len() > 96 && farthest(&frames.values, plain.iter().map(|&it| it as f32)) < 1e-3);
    for simd in Simd::available() {
        assert_eq!(simd.scope(|| read_bytes(&file)).unwrap().values, frames.values, "{simd}");
    }
}

#[test]
fn a_sound_has_the_same_frames_at_any_rate_in_any_coding_and_on_any_channel() {
    // A sweep through all the bands, beside a steady tone.
    let sound = |rate: u32| {
        let sweep = |at: usize| 0.4 * (TAU * 3500.0 * (at as f64 / f64::from(rate)).powi(2)).sin();
        Vec::from_iter(tone(440.0, 0.5, rate).enumerate().map(|(at, steady)| steady + sweep(at)))
    };
    let wanted = read_bytes(&wav(FLOAT_32, 1, 8_000, &sound(8_000))).unwrap();
    let codings = [(1, 8), PCM_16, (1, 24), (1, 32), FLOAT_32, (3, 64)];
    for (coding, rate) in codings.into_iter().zip([96_000, 11_025, 44_100, 22_050, 48_000, 16_000]) {
        for channels in [1, 2, 7] {
            let on_last = |sample| (1..=channels).map(move |channel| if channel == channels { sample } else { 0.0 });
            let samples: Vec<_> = sound(rate).into_iter().flat_map(on_last).collect();
            let frames = read_bytes(&wav(coding, channels, rate, &samples)).unwrap();
            assert_eq!((frames.signal, frames.len()), (Signal::Sound, wanted.len()));
            assert!(farthest(&frames.values, wanted.values.iter().copied()) < 0.2, "{coding:?} at {rate}");
        }
    }
}

#[test]
fn a_recording_is_named_by_its_samples_alone() {
    let samples = [0.25, -0.5, 0.125, 0.0];
    let digest = |file: Vec<u8>| read_bytes(&file).unwrap().digest;
    let own = digest(wav(PCM_16, 1, 8_000, &samples));
    assert_eq!(own, digest(wav((3, 64), 2, 8_000, samples.map(|it| [it; 2]).as_flattened())));
    assert_ne!(own, digest(wav(PCM_16, 1, 16_000, &samples)));
    assert_ne!(own, digest(wav(PCM_16, 1, 8_000, &[0.25, -0.5, 0.125, 0.001])));
}

#[test]
fn silence_a_click_a_huge_scale_and_a_piped_file_are_read() {
    let piped = [u32::MAX, 0x7fff_f000].map(|placeholder| {
        let mut file = wav(PCM_16, 1, 8_000, &[0.1; 400]);
        let length = file.len() - 804;
        file[length..length + 4].copy_from_slice(&placeholder.to_le_bytes());
        file
    });
    let files =
        [wav(PCM_16, 1, 8_000, &[0.0; 280]), wav(PCM_16, 1, 8_000, &[0.5]), wav(FLOAT_32, 2, 8_000, &[3e38; 400])];
    for (file, length) in files.into_iter().chain(piped).zip([2, 1, 1, 3, 3]) {
        let values = read_bytes(&file).unwrap().values;
        assert!(values.len() == length * BANDS && values.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn an_array_is_read_in_either_order_and_in_the_usual_types() {
    let by_columns = [1.0f64, 3.0, 5.0, 2.0, 4.0, 6.0].map(f64::to_be_bytes).concat();
    let files = [
        npy_of(2, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        npy(">f8", true, "3, 2", &by_columns),
        npy("<i8", false, "3, 2", &[1i64, 2, 3, 4, 5, 6].map(i64::to_le_bytes).concat()),
        npy("|u1", false, "3, 2", &[1, 2, 3, 4, 5, 6]),
    ];
    for frames in files.map(|file| read_bytes(&file).unwrap()) {
        assert_eq!((frames.signal, frames.len(), frames.get(1)), (Signal::Values(2), 3, &[3.0, 4.0][..]));
    }
}

#[test]
fn a_file_that_is_no_recording_is_refused_with_its_cause() {
    let sound = wav(PCM_16, 1, 8_000, &[0.1; 800]);
    let array = npy_of(2, &[1.0; 8]);
    let cases = [
        (Vec::new(), "is empty"),
        (wav(PCM_16, 1, 8_000, &[]), "is empty"),
        (sound[..sound.len() - 2].to_vec(), "is cut off"),
        (sound[..30].to_vec(), "is cut off"),
        (wav((7, 8), 1, 8_000, &[0.1; 800]), "is compressed"),
        (wav((0x55, 16), 1, 8_000, &[0.1; 800]), "is compressed"),
        (b"fLaC\0\0\0\x22".to_vec(), "may be compressed"),
        (wav(FLOAT_32, 1, 8_000, &[&[0.0; 800][..], &[f64::NAN]].concat()), "NaN or infinite, at 0.10 s"),
        (wav(PCM_16, 1, 4_000, &[0.1; 800]), "has 4,000 samples a second"),
        (wav((1, 8), 1, 8_000, &[0.1; 960_001]), "lasts 120.01 s, past the limit of 120.00 s"),
        (array[..array.len() - 1].to_vec(), "is cut off"),
        (npy_of(2, &[]), "is empty"),
        (npy_of(2, &[0.0, 0.0, f32::INFINITY, 0.0]), "NaN or too large, in frame 2"),
        (npy("<f4", false, "4,", &[0; 16]), "has the shape [4]"),
        (npy("<f2", false, "2, 2", &[0; 8]), "the type '<f2'"),
        (npy("<f4", false, "99999999999, 2", &[]), "past the limit of 12,000 frames"),
        (npy("<f4", false, "2, 99999999999", &[]), "past the limit of 4,096"),
    ];
    for (file, cause) in cases {
        let message = read_bytes(&file).unwrap_err().message;
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn fuzz_recordings() {
    let seeds = [wav(PCM_16, 2, 8_000, &[0.1; 12]), wav(FLOAT_32, 1, 8_000, &[0.1; 6]), npy_of(2, &[1.0; 4])];
    fuzz(&seeds, "data fmt RF64 ds64 ( ) , <f8 True", |bytes| read_bytes(bytes).is_ok());
}
