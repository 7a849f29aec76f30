//! Reading recordings: WAV files through the [`mel`] front end, and NumPy files as they are.

mod library;
mod mel;
#[cfg(test)]
mod tests;

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use audioadapter_buffers::direct::InterleavedSlice;
use ndarray::Array2;
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadNpyError, ReadNpyExt, ReadableElement};
use waveadapter::{SampleFormat, WavReader};

pub use self::library::{CACHE_EXTENSION, Library};
use super::limits::{MAX_FRAME_WIDTH, MAX_FRAMES, SAMPLE_RATES};
use crate::fault::Fault;
use crate::input;
use crate::recording::{FRAMES_PER_SECOND, Frames, Signal};
use crate::text::{counted, thousands};

const TO_PCM: &str = "convert it to a WAV of PCM samples, as with `ffmpeg -i FILE new.wav`";
const COPY_AGAIN: &str = "copy or make it again";

/// A file's first bytes say what it is, whatever its name.
pub fn read(path: &Path) -> Result<Frames, Fault> {
    let (file, bytes) = input::open(path)?;
    let mut file = BufReader::new(file);
    let frames = match file.fill_buf() {
        Ok([b'R', b'I', b'F', b'F', ..] | [b'R', b'F', b'6', b'4', ..]) => wav(file, bytes),
        Ok([0x93, b'N', b'U', b'M', ..]) => npy(file, bytes),
        Ok([]) => Err(Fault::new("is empty")),
        Ok(_) => Err(Fault::new("is neither a WAV nor a `.npy` file, and may be compressed").help(TO_PCM)),
        Err(error) => Err(unreadable(error)),
    };
    frames.map_err(|fault| Fault { message: format!("`{}` {}", path.display(), fault.message), ..fault })
}

/// Refuses a recording that is unlike those that a task or a model `has`.
pub fn expect_signal(path: &str, frames: &Frames, wanted: Signal, has: &str) -> Result<(), Fault> {
    if frames.signal == wanted {
        return Ok(());
    }
    let fault = Fault::new(format!("`{path}` holds {}, but {has} {wanted}", frames.signal));
    Err(fault.help("all must be WAV files, or all `.npy` files with a row for each frame and the same columns"))
}

fn unreadable(error: impl ToString) -> Fault {
    Fault::new(format!("cannot be read: {}", error.to_string()))
}

fn cut_off(announced: u64, held: u64) -> Fault {
    let [announced, held] = [announced, held].map(|bytes| thousands(bytes as usize));
    Fault::new(format!("is cut off: its header announces {announced} bytes of data, and it has {held}"))
        .help(COPY_AGAIN)
}

fn too_long(signal: Signal, frames: usize) -> Fault {
    let [length, limit] = [frames, MAX_FRAMES].map(|frames| signal.duration(frames));
    Fault::new(format!("lasts {length}, past the limit of {limit} for a recording")).help("split it at its pauses")
}

/// Hashes the samples, with the number that gives them their shape.
fn digest(shape: &str, samples: &[f32]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(shape.as_bytes());
    for samples in samples.chunks(1 << 14) {
        hasher.update(Vec::from_iter(samples.iter().map(|sample| sample.to_le_bytes())).as_flattened());
    }
    hasher.finalize()
}

fn wav(file: impl Read + Seek, bytes: u64) -> Result<Frames, Fault> {
    let damaged = |error| Fault::new(format!("is cut off or damaged in its header: {error}")).help(COPY_AGAIN);
    let mut reader = WavReader::new(file).map_err(damaged)?;
    let header = reader.params();
    if matches!(header.sample_format(), None | Some(SampleFormat::ALAW | SampleFormat::MULAW)) {
        return Err(Fault::new("is compressed: its samples are neither PCM nor floats").help(TO_PCM));
    }
    let rate = header.sample_rate();
    if !SAMPLE_RATES.contains(&rate) {
        let [rate, least, most] = [rate, *SAMPLE_RATES.start(), *SAMPLE_RATES.end()].map(thousands);
        return Err(Fault::new(format!("has {rate} samples a second, and the limits are {least} and {most}")));
    }
    let held = bytes.saturating_sub(header.data_offset);
    // A program that writes to a pipe cannot go back to fill in the length. It puts about 2 or 4 GB there.
    let is_unknown = header.length_is_unknown() || (0x7fff_0000..=0x8000_0000).contains(&header.data_length);
    let announced = if is_unknown { held } else { header.data_length };
    if announced > held {
        return Err(cut_off(announced, held));
    }
    let length = announced.checked_div(header.frame_bytes() as u64).unwrap_or(0) as usize;
    if length == 0 {
        return Err(Fault::new("is empty: its header announces no samples"));
    }
    if length > MAX_FRAMES * rate / FRAMES_PER_SECOND {
        return Err(too_long(Signal::Sound, (length * FRAMES_PER_SECOND).div_ceil(rate)));
    }

    let samples = mean_of_channels(&mut reader, length)?;
    if let Some(place) = samples.iter().position(|sample| !sample.is_finite()) {
        let time = Signal::Sound.duration(place * FRAMES_PER_SECOND / rate);
        return Err(Fault::new(format!("has a sample that is NaN or infinite, at {time}")));
    }
    let digest = digest(&format!("{rate} Hz"), &samples);
    Ok(Frames { digest, signal: Signal::Sound, values: mel::log_energies(samples, rate) })
}

/// A block at a time, so that many channels take no more memory than one.
fn mean_of_channels(reader: &mut WavReader<impl Read + Seek>, length: usize) -> Result<Vec<f32>, Fault> {
    const BLOCK: usize = 1 << 16;
    let channels = reader.channels();
    let mut block = vec![0f32; BLOCK.min(length * channels)];
    let mut samples = Vec::with_capacity(length);
    while samples.len() < length {
        let wanted = (block.len() / channels).min(length - samples.len());
        let mut room = InterleavedSlice::new_mut(&mut block, channels, wanted).map_err(unreadable)?;
        if reader.read_into_float(&mut room).map_err(unreadable)? < wanted {
            return Err(Fault::new("is cut off").help(COPY_AGAIN));
        }
        let mean = |all: &[f32]| (all.iter().copied().map(f64::from).sum::<f64>() / channels as f64) as f32;
        samples.extend(block.chunks_exact(channels).take(wanted).map(mean));
    }
    Ok(samples)
}

fn npy(mut file: impl Read + Seek, bytes: u64) -> Result<Frames, Fault> {
    fn typed<T: ReadableElement + Copy>(file: impl Read, convert: fn(T) -> f32) -> Result<Vec<f32>, ReadNpyError> {
        Ok(Array2::<T>::read_npy(file)?.iter().copied().map(convert).collect())
    }
    let damaged = |error| Fault::new(format!("is cut off or damaged in its header: {error}")).help(COPY_AGAIN);
    let header = Header::from_reader(&mut file).map_err(damaged)?;
    let [frames, width] = header.shape[..] else {
        let fault = Fault::new(format!("has the shape {:?}, not frames by values", header.shape));
        return Err(fault.help("save a matrix with a row for each frame, as with `x.reshape(len(x), -1)`"));
    };
    let signal = Signal::Values(width);
    if frames == 0 || width == 0 {
        return Err(Fault::new(format!(
            "is empty: it has {} of {}",
            counted(frames, "frame"),
            counted(width, "value")
        )));
    }
    if frames > MAX_FRAMES {
        return Err(too_long(signal, frames));
    }
    if width > MAX_FRAME_WIDTH {
        return Err(Fault::new(format!("holds {signal}, past the limit of {}", thousands(MAX_FRAME_WIDTH))));
    }

    let held = bytes.saturating_sub(file.stream_position().map_err(unreadable)?);
    file.rewind().map_err(unreadable)?;
    let dtype = header.type_descriptor.as_string().map_or("", |dtype| dtype.trim_start_matches(['<', '>', '|']));
    let announced =
        (frames * width) as u64 * dtype.get(1..).and_then(|size| size.parse::<u8>().ok()).map_or(0, u64::from);
    let values = match dtype {
        _ if announced > held => return Err(cut_off(announced, held)),
        "f4" => typed(file, |value: f32| value),
        "f8" => typed(file, |value: f64| value as f32),
        "i8" => typed(file, |value: i64| value as f32),
        "i4" => typed(file, |value: i32| value as f32),
        "i2" => typed::<i16>(file, f32::from),
        "u1" => typed::<u8>(file, f32::from),
        _ => {
            let fault = Fault::new(format!("holds values of the type {}, which is not read", header.type_descriptor));
            return Err(fault.help("save them as `x.astype('float32')`"));
        }
    };
    let values = values.map_err(unreadable)?;
    if let Some(place) = values.iter().position(|value| !value.is_finite()) {
        return Err(Fault::new(format!("has a value that is NaN or too large, in frame {}", place / width + 1)));
    }
    Ok(Frames { digest: digest(&format!("{width} values"), &values), signal, values })
}
