//! The path to a value that cannot be copied.

use neap_vm::api::{NumberText, Table, Value};

/// Steps that are shown at each end of a longer path.
const SHOWN_STEPS: usize = 16;
const MAX_SHOWN_KEY: usize = 40;

/// What the values being copied are to the script.
#[derive(Clone, Copy)]
pub enum Role {
    Message,
    /// A function, and then its arguments.
    Call,
    Results,
    Error,
}

/// Where a value is in the object that holds it.
#[derive(Clone, Copy)]
pub enum Step {
    Root(u32),
    /// In the pair that is found from this position.
    Value(u32),
    Key,
    Metatable,
    Upvalue(u8),
}

/// The number of an object, or zero, and a step from there.
pub type Place = (u32, Step);

/// `objects` holds each under its number, and `places` has where each was first found.
pub fn describe<'h>(role: Role, objects: Option<Table<'h>>, places: &[Place], last: Place) -> String {
    let before = |(holder, _): &Place| holder.checked_sub(1).map(|index| places[index as usize]);
    let path: Vec<_> = std::iter::successors(Some(last), before).collect();
    let describe = |(depth, &(holder, step)): (usize, &Place)| match depth {
        _ if depth < SHOWN_STEPS || depth + SHOWN_STEPS >= path.len() => {
            describe_step(role, objects.map_or(Value::NIL, |objects| objects.get_item(holder.into())), step)
        }
        SHOWN_STEPS => " ... ".into(),
        _ => String::new(),
    };
    path.iter().rev().enumerate().map(describe).collect()
}

fn describe_step(role: Role, holder: Value<'_>, step: Step) -> String {
    match (step, role) {
        (Step::Root(_), Role::Message) => "message".into(),
        (Step::Root(_), Role::Error) => "error".into(),
        (Step::Root(0), Role::Call) => "function".into(),
        (Step::Root(index), Role::Call) => format!("arguments[{index}]"),
        (Step::Root(index), Role::Results) => format!("results[{}]", index + 1),
        (Step::Value(position), _) => {
            let pair = holder.as_table().and_then(|table| table.next_from(position as usize));
            describe_key(pair.map_or(Value::NIL, |(_, key, _)| key))
        }
        (Step::Key, _) => "<key>".into(),
        (Step::Metatable, _) => "<metatable>".into(),
        (Step::Upvalue(index), _) => {
            format!("<upvalue {}>", holder.upvalue(index).map_or(&b"?"[..], |upvalue| upvalue.name).escape_ascii())
        }
    }
}

fn describe_key(key: Value<'_>) -> String {
    let is_name = |bytes: &[u8]| {
        bytes.first().is_some_and(|first| !first.is_ascii_digit())
            && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    match (key.as_string().map(|text| text.bytes()), key.as_number()) {
        (Some(text), _) if text.len() > MAX_SHOWN_KEY => format!("[\"{}...\"]", text[..MAX_SHOWN_KEY].escape_ascii()),
        (Some(name), _) if is_name(name) => format!(".{}", name.escape_ascii()),
        (Some(text), _) => format!("[{:?}]", String::from_utf8_lossy(text)),
        (_, Some(number)) => format!("[{}]", NumberText::new(number).as_bytes().escape_ascii()),
        _ if key.address().is_none() => format!("[{}]", key.is_truthy()),
        _ => format!("[a {}]", key.type_name()),
    }
}
