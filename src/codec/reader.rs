//! Reads what `rmp_serde` writes.
//!
//! That library's own reader compiles a copy of the whole format for each type that it reads, which comes to a
//! quarter of this crate's code. Here one function parses the format, and a type gets only the case that it asks for.

use rmp::Marker;
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::DecodeError;

type Result<T> = std::result::Result<T, DecodeError>;

/// Lists and maps may lie this deep inside each other, which keeps damaged bytes from overflowing the stack.
const MAX_DEPTH: usize = 128;

/// One value, or the head of a list or a map with the number of its entries.
#[derive(Clone, Copy)]
enum Item<'de> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Single(f32),
    Double(f64),
    Text(&'de str),
    Bytes(&'de [u8]),
    List(usize),
    Map(usize),
}

pub struct Reader<'de> {
    pub rest: &'de [u8],
    depth: usize,
}

fn cut_off() -> DecodeError {
    DecodeError::invalid("it ends in the middle of a value")
}

fn other_than(expected: &str) -> DecodeError {
    DecodeError::invalid(&format!("it has another value where {expected} should be"))
}

impl<'de> Reader<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or_else(cut_off)?;
        self.rest = rest;
        Ok(*first)
    }

    /// A big-endian number of `N` bytes.
    #[inline]
    fn number<const N: usize>(&mut self) -> Result<u64> {
        Ok(self.take::<N>()?.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    fn bytes(&mut self, length: u64) -> Result<&'de [u8]> {
        self.rest.split_off(..length as usize).ok_or_else(cut_off)
    }

    fn text(&mut self, length: u64) -> Result<Item<'de>> {
        str::from_utf8(self.bytes(length)?).map(Item::Text).map_err(de::Error::custom)
    }

    fn item(&mut self) -> Result<Item<'de>> {
        Ok(match Marker::from_u8(self.take::<1>()?[0]) {
            Marker::Null => Item::Nil,
            Marker::True => Item::Bool(true),
            Marker::False => Item::Bool(false),
            Marker::FixPos(number) => Item::Unsigned(number.into()),
            Marker::U8 => Item::Unsigned(self.number::<1>()?),
            Marker::U16 => Item::Unsigned(self.number::<2>()?),
            Marker::U32 => Item::Unsigned(self.number::<4>()?),
            Marker::U64 => Item::Unsigned(self.number::<8>()?),
            Marker::FixNeg(number) => Item::Signed(number.into()),
            Marker::I8 => Item::Signed(i8::from_be_bytes(self.take()?).into()),
            Marker::I16 => Item::Signed(i16::from_be_bytes(self.take()?).into()),
            Marker::I32 => Item::Signed(i32::from_be_bytes(self.take()?).into()),
            Marker::I64 => Item::Signed(i64::from_be_bytes(self.take()?)),
            Marker::F32 => Item::Single(f32::from_be_bytes(self.take()?)),
            Marker::F64 => Item::Double(f64::from_be_bytes(self.take()?)),
            Marker::FixStr(length) => self.text(length.into())?,
            Marker::Str8 => self.number::<1>().and_then(|length| self.text(length))?,
            Marker::Str16 => self.number::<2>().and_then(|length| self.text(length))?,
            Marker::Str32 => self.number::<4>().and_then(|length| self.text(length))?,
            Marker::Bin8 => Item::Bytes(self.number::<1>().and_then(|length| self.bytes(length))?),
            Marker::Bin16 => Item::Bytes(self.number::<2>().and_then(|length| self.bytes(length))?),
            Marker::Bin32 => Item::Bytes(self.number::<4>().and_then(|length| self.bytes(length))?),
            Marker::FixArray(entries) => Item::List(entries.into()),
            Marker::Array16 => Item::List(self.number::<2>()? as usize),
            Marker::Array32 => Item::List(self.number::<4>()? as usize),
            Marker::FixMap(entries) => Item::Map(entries.into()),
            Marker::Map16 => Item::Map(self.number::<2>()? as usize),
            Marker::Map32 => Item::Map(self.number::<4>()? as usize),
            _ => return Err(DecodeError::invalid("it has a kind of value that is never written")),
        })
    }

    /// Has `visit` read the entries of a list or a map, and checks that it has read them all.
    fn entries<T>(&mut self, count: usize, visit: impl FnOnce(&mut Entries<'_, 'de>) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(DecodeError::invalid("its values lie too deep inside each other"));
        }
        self.depth += 1;
        let mut entries = Entries { reader: self, left: count };
        let value = visit(&mut entries)?;
        entries.reader.depth -= 1;
        if entries.left == 0 { Ok(value) } else { Err(other_than("the end of a list")) }
    }
}

/// Defines several methods that have one body.
macro_rules! methods {
    ($self:ident, $visitor:ident, $($name:ident($($ignored:ty),*))* => $body:expr) => {$(
        fn $name<V: Visitor<'de>>($self, $(_: $ignored,)* $visitor: V) -> Result<V::Value> {
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = DecodeError;

    fn is_human_readable(&self) -> bool {
        false
    }

    methods!(self, visitor, deserialize_any() deserialize_ignored_any() deserialize_char() => match self.item()? {
        Item::Nil => visitor.visit_unit(),
        Item::Bool(value) => visitor.visit_bool(value),
        Item::Unsigned(number) => visitor.visit_u64(number),
        Item::Signed(number) => visitor.visit_i64(number),
        Item::Single(number) => visitor.visit_f32(number),
        Item::Double(number) => visitor.visit_f64(number),
        Item::Text(text) => visitor.visit_borrowed_str(text),
        Item::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
        Item::List(count) => self.entries(count, |entries| visitor.visit_seq(entries)),
        Item::Map(count) => self.entries(count, |entries| visitor.visit_map(entries)),
    });

    methods!(self, visitor,
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
    => match self.item()? {
        Item::Unsigned(number) => visitor.visit_u64(number),
        Item::Signed(number) => visitor.visit_i64(number),
        _ => Err(other_than("a whole number")),
    });

    methods!(self, visitor,
        deserialize_bool() deserialize_f32() deserialize_f64() deserialize_unit() deserialize_bytes()
        deserialize_byte_buf()
    => self.deserialize_any(visitor));

    methods!(self, visitor, deserialize_str() deserialize_string() deserialize_identifier() => match self.item()? {
        Item::Text(text) => visitor.visit_borrowed_str(text),
        _ => Err(other_than("a string")),
    });

    methods!(self, visitor, deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&str, usize) => {
        let Item::List(count) = self.item()? else { return Err(other_than("a list")) };
        self.entries(count, |entries| visitor.visit_seq(entries))
    });

    methods!(self, visitor, deserialize_map() => {
        let Item::Map(count) = self.item()? else { return Err(other_than("a map")) };
        self.entries(count, |entries| visitor.visit_map(entries))
    });

    // What an earlier release stored as a tuple may be a struct now.
    methods!(self, visitor, deserialize_struct(&str, &[&str]) => match self.item()? {
        Item::Map(count) => self.entries(count, |entries| visitor.visit_map(entries)),
        Item::List(count) => self.entries(count, |entries| visitor.visit_seq(entries)),
        _ => Err(other_than("a struct")),
    });

    methods!(self, visitor, deserialize_enum(&str, &[&str]) => match self.item()? {
        Item::Text(name) => visitor.visit_enum(BorrowedStrDeserializer::new(name)),
        Item::Map(1) => self.entries(1, |entries| visitor.visit_enum(MapAccessDeserializer::new(entries))),
        _ => Err(other_than("a variant")),
    });

    methods!(self, visitor, deserialize_option() => match self.rest.strip_prefix(&[Marker::Null.to_u8()]) {
        Some(rest) => {
            self.rest = rest;
            visitor.visit_none()
        }
        None => visitor.visit_some(self),
    });

    methods!(self, visitor, deserialize_unit_struct(&str) => match self.item()? {
        Item::List(0) => visitor.visit_unit(),
        _ => Err(other_than("an empty list")),
    });

    methods!(self, visitor, deserialize_newtype_struct(&str) => visitor.visit_newtype_struct(self));
}

struct Entries<'a, 'de> {
    reader: &'a mut Reader<'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Entries<'_, 'de> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left.min(self.reader.rest.len()))
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = DecodeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.reader)
    }

    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    use crate::codec::{decode, decode_front, encode};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Unit;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Variant {
        Plain,
        Wrapping(Option<char>),
        Pair(u8, bool),
        Named { unit: Unit, nothing: () },
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Everything {
        unsigned: Vec<u64>,
        signed: Vec<i64>,
        floats: (f32, f64),
        text: String,
        bytes: serde_bytes::ByteBuf,
        map: BTreeMap<u32, Option<[u8; 2]>>,
        variants: Vec<Variant>,
        any: serde_json::Value,
    }

    fn everything(length: u32) -> Everything {
        Everything {
            unsigned: (0..length).map(|power| u64::MAX >> (power % 64)).collect(),
            signed: (0..64).map(|power| i64::MIN >> power).collect(),
            floats: (0.1, -1e300),
            text: "é".repeat(length as usize),
            bytes: vec![0xc0; length as usize].into(),
            map: (0..length).map(|key| (key, (key % 2 == 0).then_some([1, 200]))).collect(),
            variants: vec![
                Variant::Plain,
                Variant::Wrapping(Some('ʃ')),
                Variant::Pair(3, true),
                Variant::Named { unit: Unit, nothing: () },
            ],
            any: serde_json::json!({ "a": [null, false, -3, 0.5, "b"] }),
        }
    }

    #[test]
    fn it_reads_all_that_the_library_writes_at_every_width() {
        for value in [0, 15, 64, 300, 70_000].map(everything) {
            let bytes = [encode(&value), b"rest".to_vec()].concat();
            assert!(decode_front::<Everything>(&bytes).unwrap() == (value, &b"rest"[..]));
        }
    }

    #[test]
    fn damaged_bytes_are_an_error_or_what_the_library_reads() {
        let bytes = encode(&everything(3));
        assert!((0..bytes.len()).all(|end| decode::<Everything>(&bytes[..end]).is_err()));
        for (place, byte) in (0..bytes.len()).flat_map(|place| (0x7f..=0xe0).map(move |byte| (place, byte))) {
            let mut damaged = bytes.clone();
            damaged[place] = byte;
            if let Ok(value) = decode::<Everything>(&damaged) {
                assert_eq!(encode(&value), encode(&rmp_serde::from_slice::<Everything>(&damaged).unwrap()));
            }
        }
        assert!(decode::<serde_json::Value>(&[0x91; 100_000]).is_err());
    }
}
