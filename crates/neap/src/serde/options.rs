//! How values are converted.

/// For [`LuaSerdeExt::to_value_with`](crate::LuaSerdeExt::to_value_with).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SerializeOptions {
    pub(super) set_array_metatable: bool,
    pub(super) serialize_none_to_null: bool,
    pub(super) serialize_unit_to_null: bool,
}

/// For [`LuaSerdeExt::from_value_with`](crate::LuaSerdeExt::from_value_with) and [`SerializableValue`](super::SerializableValue).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DeserializeOptions {
    pub(super) deny_unsupported_types: bool,
    pub(super) deny_recursive_tables: bool,
    pub(super) sort_keys: bool,
    pub(super) encode_empty_tables_as_array: bool,
}

macro_rules! switches {
    ($options:ident $(and $holder:ty)?: $switches:tt) => {
        switches!(@own $options $switches);
        $(switches!(@held $holder, $switches);)?
    };
    (@own $options:ident { $($(#[$doc:meta])* $name:ident = $default:literal,)* }) => {
        impl $options {
            pub const fn new() -> $options {
                $options { $($name: $default),* }
            }

            $(
                $(#[$doc])*
                pub const fn $name(self, $name: bool) -> $options {
                    $options { $name, ..self }
                }
            )*
        }

        impl Default for $options {
            fn default() -> $options {
                $options::new()
            }
        }
    };
    (@held $holder:ty, { $($(#[$doc:meta])* $name:ident = $default:literal,)* }) => {
        impl $holder {$(
            $(#[$doc])*
            pub fn $name(self, is_on: bool) -> Self {
                Self { options: self.options.$name(is_on), ..self }
            }
        )*}
    };
}

switches!(SerializeOptions: {
    /// Gives each list the [array metatable](crate::LuaSerdeExt::array_metatable). On unless set.
    set_array_metatable = true,
    /// Makes `None` [null](crate::LuaSerdeExt::null), so that it keeps its key. Off unless set.
    serialize_none_to_null = false,
    /// The same for `()` and unit structs, and so for JSON's null. Off unless set.
    serialize_unit_to_null = false,
});

switches!(DeserializeOptions and super::SerializableValue<'_>: {
    /// Whether a function, a coroutine or a userdata in a table is an error, or else left out. On unless set.
    deny_unsupported_types = true,
    /// The same for a table that is inside itself. On unless set.
    deny_recursive_tables = true,
    /// Gives numbers and then strings in ascending order, and not in that of `pairs`. Off unless set.
    sort_keys = false,
    /// Takes an empty table for a list, and not a map. Off unless set.
    encode_empty_tables_as_array = false,
});
