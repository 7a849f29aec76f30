//! Choosing the instruction set at run time.

use std::fmt;
use std::sync::LazyLock;

use super::lanes::{Kernel, Lanes};
use super::portable::Portable;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Scalar,
    Neon,
    Avx2,
    Avx512,
}

/// `TRANSLAB_SIMD` names an instruction set that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("TRANSLAB_SIMD is `{asked}`, but this processor offers {offered}")]
pub struct SimdError {
    asked: String,
    offered: String,
}

static CHOSEN: LazyLock<Result<Simd, SimdError>> = LazyLock::new(|| {
    let asked = std::env::var("TRANSLAB_SIMD").unwrap_or_default();
    let fitting = Simd::available().filter(|simd| asked.is_empty() || asked.eq_ignore_ascii_case(simd.name()));
    let offered = Simd::available().map(Simd::name).collect::<Vec<_>>().join(", ");
    fitting.last().ok_or(SimdError { asked, offered })
});

#[cfg(test)]
thread_local!(static FORCED: std::cell::Cell<Option<Simd>> = const { std::cell::Cell::new(None) });

impl Simd {
    /// Those that this processor has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Scalar, Self::Neon, Self::Avx2, Self::Avx512].into_iter().filter(|simd| simd.is_available())
    }

    /// The one that `TRANSLAB_SIMD` names, or else the fastest.
    pub fn chosen() -> Result<Self, SimdError> {
        CHOSEN.clone()
    }

    /// The one in use; always an available one.
    #[inline]
    pub fn active() -> Self {
        #[cfg(test)]
        if let Some(forced) = FORCED.get() {
            return forced;
        }
        CHOSEN.as_ref().copied().unwrap_or(Self::Scalar)
    }

    /// Does `work` with this instruction set on this thread.
    #[cfg(test)]
    pub fn scope<T>(self, work: impl FnOnce() -> T) -> T {
        assert!(self.is_available());
        let before = FORCED.replace(Some(self));
        let result = work();
        FORCED.set(before);
        result
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            Self::Neon => cfg!(target_arch = "aarch64"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Self::Avx2.is_available() && is_x86_feature_detected!("avx512f"),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 | Self::Avx512 => false,
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Runs a kernel on the active instruction set.
// A call would copy the arguments just after they were written, and that stalls the processor.
#[inline(always)]
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    match Simd::active() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the active instruction set is one that the processor has.
        Simd::Avx512 => unsafe { super::x86::run_avx512(kernel) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        Simd::Avx2 => unsafe { super::x86::run_avx2(kernel) },
        #[cfg(target_arch = "aarch64")]
        Simd::Neon => run_apart::<K, super::neon::Neon>(kernel),
        _ => run_apart::<K, Portable>(kernel),
    }
}

/// Keeps a kernel's body out of the callers of [`dispatch`]. It is only for lanes that need no `#[target_feature]`.
#[inline(never)]
fn run_apart<K: Kernel, V: Lanes>(kernel: K) -> K::Output {
    kernel.run::<V>()
}

/// Defines functions whose bodies are written against some [`Lanes`] `V`, and run on
/// the active instruction set.
macro_rules! kernel {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident<$lanes:ident>($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        $visibility fn $name($($argument: $type),*) $(-> $output)? {
            struct Call<Arguments>(Arguments);

            #[allow(unused_parens, reason = "they are `()` where nothing is returned")]
            impl $crate::kernel::Kernel for Call<($($type,)*)> {
                type Output = ($($output)?);

                #[inline(always)]
                fn run<$lanes: $crate::kernel::Lanes>(self) -> Self::Output {
                    let ($($argument,)*) = self.0;
                    $body
                }
            }

            $crate::kernel::dispatch(Call(($($argument,)*)))
        }
    )*};
}
pub(crate) use kernel;
