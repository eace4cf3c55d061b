//! Conversions of the types that are strings in Lua, besides `str`.

use crate::{Error, FromLua, IntoLua, Lua, Result, Value};
use bstr::{BStr, BString, ByteVec};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};

macro_rules! into_strings {
    ($($($source:ty),* => |$own:ident| $bytes:expr;)*) => {$($(
        impl IntoLua for $source {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                let $own = self;
                lua.create_string($bytes).map(Value::String)
            }
        }
    )*)*};
}

into_strings! {
    BString, &BStr => |bytes| bytes;
    CString, &CStr => |text| text.to_bytes();
    OsString, &OsStr => |text| text.as_encoded_bytes();
    PathBuf, &Path => |path| path.as_os_str().as_encoded_bytes();
    char => |letter| letter.encode_utf8(&mut [0; 4]);
}

macro_rules! from_strings {
    ($($target:ty: |$bytes:ident| $converted:expr;)*) => {$(
        impl FromLua for $target {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                let $bytes = crate::String::from_lua(value, lua)?.as_bytes().to_vec();
                crate::copying::note_string(lua, $bytes.len())?;
                let fail = || Error::from_lua_type("string", stringify!($target), Some("it cannot hold those bytes"));
                $converted.ok_or_else(fail)
            }
        }
    )*};
}

from_strings! {
    BString: |bytes| Some(bytes.into());
    CString: |bytes| CString::new(bytes).ok();
    OsString: |bytes| bytes.into_os_string().ok();
    PathBuf: |bytes| bytes.into_path_buf().ok();
    Box<str>: |bytes| bytes.into_string().ok().map(Into::into);
    char: |bytes| bytes.into_string().ok().and_then(|text| text.parse().ok());
}
