//! The files of `scenarios/` and `configs/` that are part of the program.

/// A scenario or preset that is part of the program.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! built_in {
    ($folder:literal, $name:literal) => {
        BuiltIn { name: $name, text: include_str!(concat!("../../", $folder, "/", $name, ".toml")) }
    };
}

/// The scenarios, in the order they are offered.
#[rustfmt::skip]
pub static BUILT_IN: &[BuiltIn] = &[
    built_in!("scenarios", "tour"),
    built_in!("scenarios", "asynchronous"),
    built_in!("scenarios", "hidden-units"),
    built_in!("scenarios", "scaling"),
    built_in!("scenarios", "mla"),
    built_in!("scenarios", "noise"),
    built_in!("scenarios", "extensions"),
    built_in!("scenarios", "hierarchy"),
    built_in!("scenarios", "extraction"),
];

/// The presets, each named `KIND/NAME`.
#[rustfmt::skip]
pub static PRESETS: &[BuiltIn] = &[
    built_in!("configs", "srn/paper"),
    built_in!("configs", "dtrnn/paper"),
    built_in!("configs", "dtrnn/softmax"),
];

pub fn scenario(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|scenario| scenario.name == name)
}

/// The name and text of each preset for one kind of model.
pub fn presets(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    PRESETS.iter().filter_map(move |preset| Some((preset.name.strip_prefix(kind)?.strip_prefix('/')?, preset.text)))
}
