//! The few attributes of DOT that say something about a machine.

use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Look {
    pub label: Rc<str>,
    /// Whether the label stood in angle brackets.
    pub html: bool,
    pub shape: Shape,
    pub invisible: bool,
    pub bold: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    #[default]
    Plain,
    DoubleCircle,
    Point,
    Borderless,
}

/// What one statement says of a look.
#[derive(Default)]
pub struct Attributes {
    /// With whether it stood in angle brackets.
    label: Option<(Rc<str>, bool)>,
    shape: Option<Shape>,
    /// Whether it is invisible, and whether bold.
    style: Option<(bool, bool)>,
}

impl Attributes {
    pub fn set(&mut self, key: &str, value: Rc<str>, html: bool) {
        match (key, &*value) {
            ("label", _) => self.label = Some((value, html)),
            ("style", style) => self.style = Some((style.contains("invis"), style.contains("bold"))),
            ("shape", "doublecircle") => self.shape = Some(Shape::DoubleCircle),
            ("shape", "point") => self.shape = Some(Shape::Point),
            ("shape", "none" | "plain" | "plaintext") => self.shape = Some(Shape::Borderless),
            ("shape", _) => self.shape = Some(Shape::Plain),
            _ => {}
        }
    }
}

impl Look {
    pub fn apply(&mut self, attributes: &Attributes) {
        if let Some(label) = &attributes.label {
            (self.label, self.html) = label.clone();
        }
        if let Some(style) = attributes.style {
            (self.invisible, self.bold) = style;
        }
        self.shape = attributes.shape.unwrap_or(self.shape);
    }
}
