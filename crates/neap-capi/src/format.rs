//! `lua_pushfstring` and its relatives.

use crate::Lua;
use crate::state::{fail, frame, owned_string, throw};
use crate::types::{Str, Text};
use crate::values::push_string;
use crate::variadic::{List, spill_and_call};
use neap_vm::api::{Number, NumberText};
use std::ffi::c_int;

/// Fails with the letter that is no conversion.
fn expand(template: &[u8], list: &mut List) -> Result<Vec<u8>, u8> {
    let (mut text, mut bytes) = (Vec::with_capacity(2 * template.len()), template.iter().copied());
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let mut push_number = |number| text.extend_from_slice(NumberText::new(number).as_bytes());
        match bytes.next().unwrap_or(0) {
            b'd' => push_number(Number::Integer((list.next(false) as c_int).into())),
            b'I' => push_number(Number::Integer(list.next(false) as i64)),
            b'f' => push_number(Number::Float(f64::from_bits(list.next(true)))),
            b's' => text.extend_from_slice(Text(list.next(false) as _).optional().unwrap_or(b"(null)")),
            b'c' => text.push(list.next(false) as u8),
            b'U' => neap_compiler::encode_utf8(list.next(false) as u32, |byte| text.push(byte)),
            b'p' => match list.next(false) {
                0 => text.extend_from_slice(b"(nil)"),
                address => text.extend_from_slice(format!("{address:#x}").as_bytes()),
            },
            b'%' => text.push(b'%'),
            letter => return Err(letter),
        }
    }
    Ok(text)
}

fn format(template: Text, list: &mut List) -> Str {
    match expand(template.bytes(), list) {
        Ok(text) => owned_string(text),
        Err(letter) => {
            let message = owned_string([b"invalid conversion '%", &[letter][..], b"' to 'lua_pushfstring'"].concat());
            throw(frame().raise(message))
        }
    }
}

extern "C" fn push_formatted(lua: Lua, template: Text, saved: *const u64, stack: *const u64) -> Text {
    lua_pushvfstring(lua, template, &mut List::new(saved, stack))
}

extern "C" fn raise_formatted(_: Lua, template: Text, saved: *const u64, stack: *const u64) -> ! {
    fail(format(template, &mut List::new(saved, stack)).bytes())
}

exports! {
    fn lua_pushvfstring(lua: Lua, template: Text, list: &mut List) -> Text {
        push_string(lua, format(template, list))
    }

    #[unsafe(naked)]
    fn lua_pushfstring() {
        spill_and_call!(push_formatted)
    }

    #[unsafe(naked)]
    fn luaL_error() {
        spill_and_call!(raise_formatted)
    }
}
